// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Ten tests of GTK 2's widgets; suite.h has the usage. A round changes a widget, and ends when the
 * X server has drawn it. GTK 2 is what the N800 ran, and has no frame clock to skip or delay that.
 *
 * cc -O2 widgets.c -o widgets $(pkg-config --cflags --libs gtk+-2.0)
 */
#define GLIB_DISABLE_DEPRECATION_WARNINGS
#include <gtk/gtk.h>

#include "suite.h"

#define SCROLLED_LINES 200

static const char *const cities[] = {
	"Manaus", "Helsinki", "Recife", "Oulu", "Brasilia", "Tampere", "Salvador", "Espoo",
};

static struct {
	GtkWidget *entry, *spin, *progress, *combo, *combo_entry, *toggle, *check, *radios[3];
	GtkWidget *added, *scrolled;
} ui;

/* A widget notes its own repaints, so that a hidden one cannot pass for a quick one. */
static gboolean note_repaint(GtkWidget *widget, GdkEvent *event G_GNUC_UNUSED,
			     gpointer data G_GNUC_UNUSED)
{
	g_object_set_data(G_OBJECT(widget), "repainted", widget);
	return FALSE;
}

static void flush(void)
{
	do {
		while (gtk_events_pending())
			gtk_main_iteration();
		gdk_display_sync(gdk_display_get_default());
	} while (gtk_events_pending());
}

static void forget_repaints(GtkWidget *widget)
{
	g_object_set_data(G_OBJECT(widget), "repainted", NULL);
}

static void await_repaint(GtkWidget *widget)
{
	flush();
	if (!g_object_get_data(G_OBJECT(widget), "repainted"))
		errx(1, "a %s was not drawn; keep the whole window in view",
		     G_OBJECT_TYPE_NAME(widget));
}

/* Does the statement, and waits until its effect on the widget is on the screen. */
#define REDRAW(widget, statement) \
	do { \
		forget_repaints(widget); \
		statement; \
		await_repaint(widget); \
	} while (0)

static const char *next_city(void)
{
	static size_t turn;

	return cities[turn++ % COUNT_OF(cities)];
}

static void entry_round(int number G_GNUC_UNUSED)
{
	REDRAW(ui.entry, gtk_entry_set_text(GTK_ENTRY(ui.entry), next_city()));
}

static void spin_round(int number G_GNUC_UNUSED)
{
	REDRAW(ui.spin, gtk_spin_button_spin(GTK_SPIN_BUTTON(ui.spin), GTK_SPIN_STEP_FORWARD, 1));
}

static void progress_round(int number G_GNUC_UNUSED)
{
	GtkProgressBar *bar = GTK_PROGRESS_BAR(ui.progress);
	double done = gtk_progress_bar_get_fraction(bar);

	REDRAW(ui.progress, gtk_progress_bar_set_fraction(bar, done > 0.97 ? 0 : done + 0.02));
}

static void choose_next(GtkWidget *widget, GtkWidget *shown_in)
{
	GtkComboBox *box = GTK_COMBO_BOX(widget);
	int next = (gtk_combo_box_get_active(box) + 1) % COUNT_OF(cities);

	gtk_combo_box_popup(box);
	flush();
	REDRAW(shown_in, gtk_combo_box_set_active(box, next); gtk_combo_box_popdown(box));
}

static void combo_round(int number G_GNUC_UNUSED)
{
	choose_next(ui.combo, ui.combo);
}

static void combo_entry_round(int number G_GNUC_UNUSED)
{
	choose_next(ui.combo_entry, gtk_bin_get_child(GTK_BIN(ui.combo_entry)));
}

static void click(GtkWidget *button)
{
	REDRAW(button, gtk_button_clicked(GTK_BUTTON(button)));
}

static void toggle_round(int number G_GNUC_UNUSED)
{
	click(ui.toggle);
}

static void check_round(int number G_GNUC_UNUSED)
{
	click(ui.check);
}

static void radio_round(int number G_GNUC_UNUSED)
{
	static size_t turn;

	click(ui.radios[++turn % COUNT_OF(ui.radios)]);
}

static GtkTextBuffer *buffer_of(GtkWidget *view)
{
	return gtk_text_view_get_buffer(GTK_TEXT_VIEW(view));
}

static void append_line(GtkWidget *view, int number)
{
	char line[64];

	snprintf(line, sizeof(line), "%d. The next stop on this line is %s.\n", number + 1,
		 cities[number % COUNT_OF(cities)]);
	gtk_text_buffer_insert_at_cursor(buffer_of(view), line, -1);
}

static void clear_text(void)
{
	gtk_text_buffer_set_text(buffer_of(ui.added), "", 0);
	flush();
}

static void add_round(int number)
{
	GtkTextMark *cursor = gtk_text_buffer_get_insert(buffer_of(ui.added));

	REDRAW(ui.added, append_line(ui.added, number);
	       gtk_text_view_scroll_mark_onscreen(GTK_TEXT_VIEW(ui.added), cursor));
}

static void scroll_round(int number G_GNUC_UNUSED)
{
	GtkAdjustment *place = gtk_text_view_get_vadjustment(GTK_TEXT_VIEW(ui.scrolled));
	double page = gtk_adjustment_get_page_size(place);
	double next = gtk_adjustment_get_value(place) + page / 2;

	if (next > gtk_adjustment_get_upper(place) - page)
		next = 0;
	REDRAW(ui.scrolled, gtk_adjustment_set_value(place, next));
}

static GtkWidget *watched(GtkWidget *widget)
{
	g_signal_connect(widget, "expose-event", G_CALLBACK(note_repaint), NULL);
	return widget;
}

static GtkWidget *pack(GtkWidget *box, GtkWidget *widget)
{
	gtk_box_pack_start(GTK_BOX(box), widget, TRUE, TRUE, 0);
	return watched(widget);
}

static GtkWidget *with_cities(GtkWidget *combo)
{
	for (size_t i = 0; i < COUNT_OF(cities); i++)
		gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(combo), cities[i]);
	return combo;
}

static GtkWidget *pack_text_view(GtkWidget *box)
{
	GtkWidget *view = watched(gtk_text_view_new());

	gtk_container_add(GTK_CONTAINER(pack(box, gtk_scrolled_window_new(NULL, NULL))), view);
	return view;
}

static void add_controls(GtkWidget *box)
{
	GtkRadioButton *group = NULL;

	ui.entry = pack(box, gtk_entry_new());
	ui.spin = pack(box, gtk_spin_button_new_with_range(0, 999, 1));
	gtk_spin_button_set_wrap(GTK_SPIN_BUTTON(ui.spin), TRUE);
	ui.progress = pack(box, gtk_progress_bar_new());
	ui.combo = pack(box, with_cities(gtk_combo_box_text_new()));
	ui.combo_entry = pack(box, with_cities(gtk_combo_box_text_new_with_entry()));
	watched(gtk_bin_get_child(GTK_BIN(ui.combo_entry)));
	ui.toggle = pack(box, gtk_toggle_button_new_with_label("Toggle"));
	ui.check = pack(box, gtk_check_button_new_with_label("Check"));
	for (size_t i = 0; i < COUNT_OF(ui.radios); i++) {
		ui.radios[i] = pack(box, gtk_radio_button_new_with_label_from_widget(group, cities[i]));
		group = GTK_RADIO_BUTTON(ui.radios[i]);
	}
}

static void show_window(void)
{
	GtkWidget *window = gtk_window_new(GTK_WINDOW_TOPLEVEL);
	GtkWidget *columns = gtk_hbox_new(TRUE, 8), *texts;

	/* The N800's screen, less its panels. */
	gtk_window_set_default_size(GTK_WINDOW(window), 720, 420);
	gtk_container_set_border_width(GTK_CONTAINER(window), 8);
	gtk_container_add(GTK_CONTAINER(window), columns);
	add_controls(pack(columns, gtk_vbox_new(FALSE, 4)));
	texts = pack(columns, gtk_vbox_new(TRUE, 8));
	ui.added = pack_text_view(texts);
	ui.scrolled = pack_text_view(texts);
	for (int number = 0; number < SCROLLED_LINES; number++)
		append_line(ui.scrolled, number);
	/* Closing the window would leave the tests without their widgets. */
	g_signal_connect(window, "delete-event", G_CALLBACK(gtk_true), NULL);
	gtk_widget_show_all(window);
	while (!g_object_get_data(G_OBJECT(ui.entry), "repainted"))
		gtk_main_iteration();
	flush();
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		{ "Entry", entry_round, NULL },
		{ "Spin button", spin_round, NULL },
		{ "Progress bar", progress_round, NULL },
		{ "Combo box", combo_round, NULL },
		{ "Combo box entry", combo_entry_round, NULL },
		{ "Toggle button", toggle_round, NULL },
		{ "Check button", check_round, NULL },
		{ "Radio button", radio_round, NULL },
		{ "Add text", add_round, clear_text },
		{ "Scroll text", scroll_round, NULL },
	};
	struct options options = parse_options(argc, argv);

	if (!gtk_init_check(NULL, NULL))
		errx(1, "cannot open the display; set DISPLAY to that of a running X server");
	/* Otherwise a slower run would draw more. */
	g_object_set(gtk_settings_get_default(), "gtk-cursor-blink", FALSE,
		     "gtk-enable-animations", FALSE, NULL);
	show_window();
	run_suite(tests, COUNT_OF(tests), options);
	return 0;
}
