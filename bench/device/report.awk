# SPDX-License-Identifier: GPL-2.0-or-later
# Turns the records of tapvm-bench into a table, and into the JSON of bench/report/stored.py if
# $JSON names a file. The status is 1 if a figure is missing.
#
#	fact	NAME	TEXT
#	unprobed	ROW	THREADS	NANOSECONDS...
#	samples	ROW	THREADS	NANOSECONDS...
#	paced	ROW
#	failure	ROW	THREADS	REASON

function quoted(text,    result, i, char) {
	for (i = 1; i <= length(text); i++) {
		char = substr(text, i, 1)
		result = result (char == "\"" || char == "\\" ? "\\" : "") char
	}
	return "\"" result "\""
}

# Leaves the numbers in sorted[1] to sorted[count].
function median(list, less,    i, j, value) {
	count = split(list, sorted, " ")
	for (i = 1; i <= count; i++) {
		value = sorted[i] - less
		for (j = i; j > 1 && sorted[j - 1] > value; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = value
	}
	return (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2
}

function heading(threads) {
	return threads (threads == 1 ? " thread" : " threads")
}

function add(row, threads, shown, stored) {
	if (!(row in has_row))
		has_row[rows[++row_count] = row] = 1
	if (!(threads in has_column))
		has_column[columns[++column_count] = threads] = 1
	cell[row, threads] = shown
	figures = figures (figures ? ",\n" : "") "  {\"row\": " quoted(row) ", \"column\": " \
		quoted(heading(threads)) ", " stored "}"
}

function add_failure(row, threads, reason) {
	add(row, threads, "FAILED", "\"failure\": " quoted(reason))
	failures = failures row ", " heading(threads) " failed: " reason "\n"
}

function add_samples(row, threads, list,    value, samples, i) {
	value = median(list, unprobed[threads])
	for (i = 1; i <= count; i++)
		samples = samples (i > 1 ? ", " : "") sprintf("%.1f", sorted[i])
	add(row, threads, sprintf("%.0f (%.0f to %.0f)", value, sorted[1], sorted[count]),
	    sprintf("\"value\": %.1f, \"samples\": [%s]", value, samples))
}

function padded(text, width, on_left) {
	while (length(text) < width)
		text = on_left ? " " text : text " "
	return text
}

function print_table(    width, r, c, line) {
	for (r = 1; r <= row_count; r++)
		if (length(rows[r]) > width)
			width = length(rows[r])
	for (r = 0; r <= row_count; r++) {
		line = padded(r ? rows[r] : "", width, 0)
		for (c = 1; c <= column_count; c++)
			line = line "  " padded(r ? cell[rows[r], columns[c]] : heading(columns[c]), 22, 1)
		print line
	}
}

BEGIN {
	FS = "\t"
	title = "Added cost per hit"
	unit = "nanoseconds of CPU time"
}

$1 == "fact" {
	print $2 ": " $3
	facts = facts (facts ? ", " : "") quoted($2) ": " quoted($3)
}

$1 == "unprobed" {
	unprobed[$3] = median($4, 0)
	baselines = baselines (baselines ? ", " : "") sprintf("%.0f", unprobed[$3]) " with " heading($3)
}

$1 == "paced" && !($2 in is_paced) {
	is_paced[$2] = 1
	paced = paced (paced ? "; " : "") $2
}

$1 == "samples" && $3 in unprobed { add_samples($2, $3, $4) }
$1 == "samples" && !($3 in unprobed) { add_failure($2, $3, "there is no unprobed figure") }
$1 == "failure" { add_failure($2, $3, $4) }

END {
	note = (rounds == 1 ? "One round" : "The median of " rounds " rounds") " of " calls " calls." \
		(baselines ? " An unprobed call takes " baselines "." : "") \
		(paced ? " Where they outran the reader, these paused after each " burst " calls: " \
		 paced "." : "")
	print "\n" title ": " unit ".\n" note "\n"
	print_table()
	if (failures)
		printf "\n%s", failures
	if (ENVIRON["JSON"] != "")
		print "{\"format\": \"tapvm-bench\", \"version\": 1, \"machine\": {" facts "},\n" \
			" \"tables\": [{\"name\": \"scripts\", \"title\": " quoted(title) ", \"unit\": " \
			quoted(unit) ", \"row_heading\": \"Script\", \"chart\": \"bars\",\n  \"note\": " \
			quoted(note) ", \"figures\": [\n" figures "]}]}" > ENVIRON["JSON"]
	exit failures != ""
}
