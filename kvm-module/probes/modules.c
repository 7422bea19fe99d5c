// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/delay.h>
#include <linux/elf.h>
#include <linux/kobject.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/modules.h"

#define BUILD_ID_SETTING	"build-id:"
#define BUILD_ID_NOTE_TYPE	3
#define LONGEST_BUILD_ID	64
#define SETTLING_MS		250

static LIST_HEAD(watchers);
static DEFINE_MUTEX(watchers_lock);
/* When probes were last removed from a module, in jiffies. */
static unsigned long last_unprobed;

/* find_module() is not exported, but sysfs lists the same modules. */
struct module *tapvm_get_module(struct tvm_bytes name)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	char text[MODULE_NAME_LEN];
	struct module *module;
	struct kobject *entry;

	if (!modules || name.size >= sizeof(text))
		return NULL;
	snprintf(text, sizeof(text), "%.*s", (int)name.size, name.data);
	entry = kset_find_obj(modules, text);
	if (!entry)
		return NULL;
	/* Built-in code has entries too, with no module. */
	module = container_of(entry, struct module_kobject, kobj)->mod;
	if (module && module_is_live(module))
		return module;
	kobject_put(entry);
	return NULL;
}

void tapvm_put_module(struct module *module)
{
	if (module)
		kobject_put(&module->mkobj.kobj);
}

struct build_id_note {
	struct elf_note header;
	char owner[4];
	u8 id[];
};

/*
 * The kernel keeps no pointer to a module's notes until sysfs has them, which is too late. They
 * lie in its read-only data, at or near the start.
 */
static const struct build_id_note *find_build_id(const struct module *module)
{
	size_t size, at;
	const void *data = tapvm_module_rodata(module, &size);

	for (at = -(unsigned long)data & 3; at + sizeof(struct build_id_note) < size; at += 4) {
		const struct build_id_note *note = data + at;

		if (note->header.n_type == BUILD_ID_NOTE_TYPE &&
		    note->header.n_namesz == sizeof(note->owner) &&
		    !memcmp(note->owner, "GNU", sizeof(note->owner)) &&
		    note->header.n_descsz <= min_t(size_t, LONGEST_BUILD_ID, size - at - sizeof(*note)))
			return note;
	}
	return NULL;
}

bool tapvm_is_other_build(const struct tvm_machine *machine, const struct module *module)
{
	char key[sizeof(BUILD_ID_SETTING) + MODULE_NAME_LEN];
	char found[2 * LONGEST_BUILD_ID + 1] = "";
	u32 i;

	snprintf(key, sizeof(key), BUILD_ID_SETTING "%s", module->name);
	for (i = 0; i < machine->image.setting_count; i++) {
		const struct tvm_setting *setting = &machine->image.settings[i];
		const struct build_id_note *note;

		if (!tapvm_string_is(machine, setting->key, key))
			continue;
		note = find_build_id(module);
		if (note)
			bin2hex(found, note->id, note->header.n_descsz);
		return !tapvm_string_is(machine, setting->value, found);
	}
	return false;
}

static unsigned long find_symbol(const struct tvm_machine *machine, struct module *module, u32 name)
{
	unsigned long value = 0;
#ifdef CONFIG_KALLSYMS
	const struct mod_kallsyms *table;
	u32 i;

	if (tapvm_is_other_build(machine, module))
		return 0;
	/* The table is replaced by a shorter one when the module's init ends. */
	rcu_read_lock_sched();
	table = rcu_dereference_sched(module->kallsyms);
	for (i = 0; i < table->num_symtab && !value; i++)
		if (table->symtab[i].st_shndx != SHN_UNDEF &&
		    tapvm_string_is(machine, name, table->strtab + table->symtab[i].st_name))
			value = table->symtab[i].st_value;
	rcu_read_unlock_sched();
#endif
	return value;
}

static void set_address(struct tvm_machine *machine, u32 index, unsigned long symbol)
{
	WRITE_ONCE(machine->addresses[index],
		   symbol ? symbol + machine->image.addresses[index].offset : 0);
}

static void resolve_address(struct tvm_machine *machine, u32 index)
{
	const struct tvm_address *address = &machine->image.addresses[index];
	struct tvm_bytes name = machine->image.strings[address->module];
	struct module *module = name.size ? tapvm_get_module(name) : NULL;

	if (module)
		set_address(machine, index, find_symbol(machine, module, address->symbol));
	else if (!name.size && tapvm_string_is(machine, address->symbol, TVM_KERNEL_ANCHOR))
		set_address(machine, index, tapvm_kernel_anchor());
	tapvm_put_module(module);
	cond_resched();
}

void tapvm_watch_modules(struct tapvm_probes *probes)
{
	u32 i;

	mutex_lock(&watchers_lock);
	for (i = 0; i < probes->machine->image.address_count; i++)
		resolve_address(probes->machine, i);
	list_add(&probes->link, &watchers);
	mutex_unlock(&watchers_lock);
}

void tapvm_unwatch_modules(struct tapvm_probes *probes)
{
	mutex_lock(&watchers_lock);
	list_del(&probes->link);
	mutex_unlock(&watchers_lock);
}

static void update_addresses(struct tvm_machine *machine, struct module *module, bool present)
{
	u32 i;

	for (i = 0; i < machine->image.address_count; i++) {
		const struct tvm_address *address = &machine->image.addresses[i];

		if (tapvm_string_is(machine, address->module, module->name))
			set_address(machine, i,
				    present ? find_symbol(machine, module, address->symbol) : 0);
	}
}

void tapvm_note_module_unprobed(void)
{
	WRITE_ONCE(last_unprobed, jiffies);
}

/*
 * The kernel frees an optimized probe five ticks after its removal, and never if its module goes
 * first: it then warns at the next probe on that address, and refuses it. No export waits for that.
 */
static void let_probes_settle(void)
{
	/* A virtual CPU that was held up gets many ticks at once, so the wait starts only now. */
	if (IS_ENABLED(CONFIG_OPTPROBES) && jiffies - READ_ONCE(last_unprobed) < HZ)
		msleep(SETTLING_MS);
}

static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	struct tapvm_probes *probes;

	mutex_lock(&watchers_lock);
	list_for_each_entry(probes, &watchers, link) {
		if (state == MODULE_STATE_GOING) {
			tapvm_probes_module_gone(probes, module);
			update_addresses(probes->machine, module, false);
			continue;
		}
		/* Again when it is live, for a session that began before sysfs had it. */
		update_addresses(probes->machine, module, true);
		tapvm_probes_module_coming(probes, module);
	}
	mutex_unlock(&watchers_lock);
	return NOTIFY_DONE;
}

static int module_going(struct notifier_block *block, unsigned long state, void *module)
{
	struct tapvm_probes *probes;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&watchers_lock);
	list_for_each_entry(probes, &watchers, link)
		tapvm_probes_module_going(probes, module);
	mutex_unlock(&watchers_lock);
	let_probes_settle();
	return NOTIFY_DONE;
}

/*
 * After the kprobes' notifier, which learns which of a new module's functions are unsafe, and kills
 * the probes in one that goes. Those that it has killed are freed at once.
 */
static struct notifier_block changed = { .notifier_call = module_changed, .priority = -1 };
/* Before the tracepoints' notifier, which warns if one is still in use. */
static struct notifier_block going = { .notifier_call = module_going, .priority = 3 };

/* Registering fails only for a block that is already listed. */
void tapvm_modules_init(void)
{
	register_module_notifier(&going);
	register_module_notifier(&changed);
}

void tapvm_modules_exit(void)
{
	let_probes_settle();
	unregister_module_notifier(&changed);
	unregister_module_notifier(&going);
}
