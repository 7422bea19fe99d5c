// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to a place in a file: in the current task, or as it was when it was seen. */
#include "bytecode/user/space.h"

#define SIGHTINGS_PER_ENTRY	8
#define FEWEST_SIGHTINGS	(1U << 14)
#define MOST_SIGHTINGS		(1U << 22)
#define SIGHTINGS_FOR_GROWTH	(1U << 18)
#define MEMORY_PER_SIGHTING	4096
#define MOST_COLLISIONS		32

/* In place of a file's number. */
#define BEING_WRITTEN		0
#define NAMELESS		(~0U)

/* Claimed by its address, and never given up. */
struct tvm_sighting {
	unsigned long address;
	u32 file;
	u32 offset;
};

/* The table cannot grow, so it is made for arrays that will, if memory is plentiful. */
static u32 sightings_wanted(const struct tvm_machine *machine)
{
	u32 wanted = machine->parameters.map_entries * SIGHTINGS_PER_ENTRY;

	if (machine->parameters.flags & TVM_RUN_GROWING_ARRAYS)
		wanted = max_t(u32, wanted, min_t(u64, machine->host.growth_limit / MEMORY_PER_SIGHTING,
						  SIGHTINGS_FOR_GROWTH));
	return clamp_t(u32, wanted, FEWEST_SIGHTINGS, MOST_SIGHTINGS);
}

static bool create_sightings(struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	struct tvm_user_space *space = machine->user_space;
	u32 count = 1U << fls64(sightings_wanted(machine) - 1);

	space->sighting_mask = count - 1;
	space->sightings = tvm_allocate(machine, count * sizeof(struct tvm_sighting),
					"user addresses", refusal);
	return space->sightings;
}

struct tvm_user_walk *tvm_create_user_walk(struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	u32 depth = machine->parameters.backtrace_depth;
	struct tvm_user_walk *walk;

	walk = tvm_allocate(machine, sizeof(*walk) + depth * (sizeof(*walk->frames) + sizeof(long)),
			    "user backtraces", refusal);
	if (walk)
		walk->addresses = (unsigned long *)(walk->frames + depth);
	return walk;
}

bool tvm_create_user_space(struct tvm_machine *machine, u32 needs, struct tvm_refusal *refusal)
{
	const u32 naming = TVM_USER_NEEDS_SYMBOLS | TVM_USER_NEEDS_LINES | TVM_USER_NEEDS_LOADER;
	const struct tvm_image *image = &machine->image;
	const char *what = "user backtraces";
	struct tvm_user_space *space;
	u32 i;

	space = tvm_allocate(machine, sizeof(*space) + machine->host.cpus * sizeof(void *), what,
			     refusal);
	if (!space)
		return false;
	machine->user_space = space;
	space->needs = needs;
	for (i = 0; i < machine->host.cpus; i++) {
		space->walks[i] = tvm_create_user_walk(machine, refusal);
		if (!space->walks[i])
			return false;
	}
	space->files = tvm_allocate(machine, (u64)image->table_count * sizeof(*space->files), what,
				    refusal);
	if (!space->files)
		return false;
	for (i = 0; i < image->table_count; i++)
		if (image->tables[i].kind == TVM_TABLE_USER_FILE)
			space->files[space->file_count++].table = image->tables[i].bytes;
	return !(needs & naming) || !(needs & TVM_USER_GIVES_ADDRESSES) ||
	       create_sightings(machine, refusal);
}

/* A vDSO has no file to go by, so it is known by its build id. */
static bool is_vdso_of(const struct tvm_user_file *file, const struct tvm_thread *thread,
		       const struct tvm_user_mapping *mapping)
{
	struct tvm_bytes mark = tvm_user_part(file->table, TVM_USER_MARK);
	u32 place = tvm_user_field(file->table, TVM_USER_MARK_PLACE);
	char found[TVM_READ_BLOCK];

	return !file->identity && mapping->name && mapping->executable && mark.size <= sizeof(found) &&
	       tvm_port_read_thread(thread, found, mapping->start + place, mark.size) &&
	       !memcmp(found, mark.data, mark.size);
}

u32 tvm_user_file_of(const struct tvm_user_space *space, const struct tvm_thread *thread,
		     const struct tvm_user_mapping *mapping)
{
	const struct tvm_user_file *file;

	for (file = space->files; file < space->files + space->file_count; file++)
		if (mapping->file ? file->identity == mapping->file : is_vdso_of(file, thread, mapping))
			return file - space->files + 1;
	if (!space->met || !(mapping->file || mapping->executable))
		return 0;
	return space->met->meet(space->met, thread, mapping);
}

void tvm_user_look_up(const struct tvm_user_space *space, struct tvm_user_place *place)
{
	u32 number = place->frame.file;

	place->file = (struct tvm_file_facts){};
	place->is_too_soon = false;
	if (number - 1 < space->file_count)
		place->file.table = space->files[number - 1].table;
	else if (number && space->met)
		place->is_too_soon = !space->met->look_up(space->met, number, place->waits, &place->file);
}

/* Most of a file's zeroed data is in a mapping with no file, which follows the file's last. */
static void locate_zeroed(const struct tvm_user_space *space, unsigned long address,
			  struct tvm_user_place *place)
{
	struct tvm_user_mapping before;
	u64 offset;

	if (!tvm_port_user_mapping(place->thread, place->mapping.start - 1, &before) || !before.file)
		return;
	place->frame.file = tvm_user_file_of(space, place->thread, &before);
	tvm_user_look_up(space, place);
	offset = before.offset + (address - before.start);
	if (offset < tvm_user_field(place->file.table, TVM_USER_END)) {
		place->frame.offset = offset;
	} else {
		place->frame.file = 0;
		tvm_user_look_up(space, place);
	}
}

bool tvm_user_locate(const struct tvm_user_space *space, unsigned long address,
		     struct tvm_user_place *place)
{
	struct tvm_user_mapping *mapping = &place->mapping;

	if (!(mapping->name || mapping->executable) || address < mapping->start ||
	    address >= mapping->end) {
		*place = (struct tvm_user_place){ .thread = place->thread, .waits = place->waits,
						  .frame = { .address = address, .offset = address } };
		if (!tvm_port_user_mapping(place->thread, address, mapping))
			return false;
		if (!mapping->name && !mapping->executable) {
			if (space->needs & TVM_USER_NEEDS_SYMBOLS)
				locate_zeroed(space, address, place);
			return true;
		}
		place->frame.file = tvm_user_file_of(space, place->thread, mapping);
		tvm_user_look_up(space, place);
	}
	place->frame.address = address;
	place->frame.offset = mapping->offset + (address - mapping->start);
	return true;
}

/* The address's sighting, or a free one. NULL if there is neither. */
static struct tvm_sighting *find_sighting(const struct tvm_user_space *space, unsigned long address)
{
	u32 hash = tvm_mix(0, address), i;

	for (i = 0; space->sightings && address && i < MOST_COLLISIONS; i++) {
		struct tvm_sighting *sighting = &space->sightings[(hash + i) & space->sighting_mask];
		unsigned long holder = READ_ONCE(sighting->address);

		if (!holder || holder == address)
			return sighting;
	}
	return NULL;
}

void tvm_user_remember(struct tvm_user_space *space, const struct tvm_placed_frame *frame)
{
	u32 file = frame->file ?: NAMELESS, known;
	unsigned long address = frame->address;
	struct tvm_sighting *sighting;

	/* Each further round means that another CPU took a slot, of which there are few. */
	do {
		sighting = find_sighting(space, address);
		if (!sighting)
			return;
		if (!READ_ONCE(sighting->address) && !cmpxchg(&sighting->address, 0UL, address)) {
			sighting->offset = frame->offset;
			tvm_store_release(&sighting->file, file);
			return;
		}
	} while (READ_ONCE(sighting->address) != address);
	known = tvm_load_acquire(&sighting->file);
	if (known != BEING_WRITTEN && known != NAMELESS &&
	    (known != file || sighting->offset != frame->offset))
		WRITE_ONCE(sighting->file, NAMELESS);
}

bool tvm_user_recall(const struct tvm_user_space *space, unsigned long address,
		     struct tvm_placed_frame *frame)
{
	struct tvm_sighting *sighting = find_sighting(space, address);
	u32 file = sighting ? tvm_load_acquire(&sighting->file) : NAMELESS;

	if (file == BEING_WRITTEN || file == NAMELESS || READ_ONCE(sighting->address) != address)
		return false;
	*frame = (struct tvm_placed_frame){ .address = address, .file = file, .offset = sighting->offset };
	return true;
}
