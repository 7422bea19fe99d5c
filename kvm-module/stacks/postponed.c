// SPDX-License-Identifier: GPL-2.0-or-later
/* Stacks that came before their files' tables: copied at the hit, and walked once those are there. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/threads.h"
#include "kvm-module/stacks/met_files.h"

#define LARGEST_COPY		(sizeof(long) == 8 ? SZ_64K : SZ_16K)
/* A function that calls none may keep its caller's registers below the stack pointer. */
#define RED_ZONE		128
#define FEWEST_STACK_ERRANDS	16
#define MOST_MAPPINGS		48
#define POSTPONED_PER_ENTRY	4

struct postponed {
	struct list_head link;
	size_t size;
	u32 number;
	struct tvm_user_registers registers;
	struct tapvm_stack_copy copy;
	struct tvm_user_mapping mappings[MOST_MAPPINGS];
	/* For each of those; NULL if its table came with the program. */
	struct tapvm_met *files[MOST_MAPPINGS];
	char bytes[] __aligned(sizeof(long));
};

/* What a stack becomes if its copy cannot be kept. */
static const char given_up[] = { TVM_PLACED_MARK, TVM_USER_TOO_SOON + 1, 0 };

static struct tapvm_met_files *files_of(struct tvm_met_files *answers)
{
	return container_of(answers, struct tapvm_met_files, answers);
}

static void copy_stack(struct tapvm_errand *errand)
{
	unsigned long pointer = errand->registers.values[errand->registers.stack_pointer];
	unsigned long first_frame = READ_ONCE(current->mm->start_stack), start, end;
	struct tvm_user_mapping mapping;

	errand->stack_size = 0;
	if (!tvm_port_user_mapping(NULL, pointer, &mapping))
		return;
	start = round_down(pointer - min_t(unsigned long, pointer - mapping.start, RED_ZONE),
			   TVM_READ_BLOCK);
	/* Above the first frame lie the arguments and the environment. */
	end = first_frame >= pointer && first_frame < mapping.end ? first_frame : mapping.end;
	while (start + errand->stack_size < end && errand->stack_size < LARGEST_COPY) {
		char *to = errand->stack + errand->stack_size;

		/* A page that cannot be read holds no return address, but those above it may. */
		if (!tvm_port_read(to, start + errand->stack_size, TVM_READ_BLOCK, true))
			memset(to, 0, TVM_READ_BLOCK);
		errand->stack_size += TVM_READ_BLOCK;
	}
	errand->stack_start = start;
}

static bool has_room(const struct tapvm_met_files *files)
{
	return READ_ONCE(files->postponed_memory) < files->table_limit / 2 &&
	       atomic_read(&files->postponed_count) < files->postponed_limit;
}

static u32 postpone(struct tvm_met_files *answers, const struct tvm_user_registers *registers)
{
	struct tapvm_met_files *files = files_of(answers);
	struct tapvm_errand *errand = has_room(files) ? tapvm_claim_errand(files, true) : NULL;
	u32 number;

	if (!errand)
		return 0;
	number = atomic_inc_return(&files->postponed_count);
	if (number > files->postponed_limit) {
		tapvm_drop_errand(files, errand);
		return 0;
	}
	errand->number = number;
	errand->registers = *registers;
	copy_stack(errand);
	tapvm_send_errand(files, errand, NULL);
	return number;
}

static const char *completion_of(const struct tapvm_met_files *files, u32 number)
{
	if (!number || number > min_t(u32, atomic_read(&files->postponed_count), files->postponed_limit))
		return given_up;
	/* Pairs with the release in settle(). */
	return smp_load_acquire(&files->completed[number - 1]);
}

static struct tvm_bytes bytes_of(const char *placed)
{
	return (struct tvm_bytes){ placed, strlen(placed) };
}

static struct tvm_bytes completed(struct tvm_met_files *answers, u32 number, bool waits)
{
	struct tapvm_met_files *files = files_of(answers);

	if (waits ? !tapvm_wait_for_loader(files, completion_of(files, number)) :
		    !completion_of(files, number))
		return (struct tvm_bytes){};
	return bytes_of(completion_of(files, number));
}

static void settle(struct tapvm_met_files *files, u32 number, const char *placed)
{
	if (tvm_open_placed(bytes_of(placed)).ending == TVM_USER_TOO_SOON)
		tvm_tally_add(&files->machine->user_space->stacks_cut, 1);
	/* Handlers read it without the lock. */
	smp_store_release(&files->completed[number - 1], placed);
}

/* Looks at each word that may be a return address. */
struct search {
	struct tapvm_met_files *files;
	struct postponed *stack;
	const struct tvm_thread *thread;
	const struct tvm_thread copied;
	/* The last range that was looked up, which the next word is likely to be in. */
	unsigned long seen_start;
	unsigned long seen_size;
};

/* If the word leads to code, its file is wanted: the walk may well come to it. */
static void follow_word(struct search *search, unsigned long word)
{
	struct tapvm_stack_copy *copy = &search->stack->copy;
	struct tvm_user_mapping *mapping = &copy->mappings[copy->mapping_count];
	struct tapvm_met_files *files = search->files;
	const struct vm_area_struct *area;
	struct tapvm_met *met;

	word = tvm_port_user_return(word, 0, search->stack->registers.word_size);
	area = find_vma(search->thread->mm, word);
	if (!area)
		return;
	search->seen_start = min(word, area->vm_start);
	search->seen_size = (word < area->vm_start ? area->vm_start : area->vm_end) - search->seen_start;
	if (word < area->vm_start || !(area->vm_flags & VM_EXEC) ||
	    copy->mapping_count == MOST_MAPPINGS ||
	    tvm_port_user_mapping(&search->copied, word, mapping) ||
	    !tvm_port_user_mapping(search->thread, word, mapping))
		return;
	/* With a copy for its thread, meeting a file sends no errand. */
	met = tapvm_met_numbered(files, tvm_user_file_of(files->machine->user_space, &search->copied,
							 mapping));
	if (met && cmpxchg(&met->state, TAPVM_LOOSE, TAPVM_ASKED) == TAPVM_LOOSE)
		tapvm_hold_file(files, met, search->thread, word);
	search->stack->files[copy->mapping_count++] = met;
}

static void follow_words(struct search *search)
{
	const struct postponed *stack = search->stack;
	const struct tvm_user_registers *registers = &stack->registers;
	u32 word_size = registers->word_size, i;

	follow_word(search, registers->pc);
	follow_word(search, registers->helper_return);
	for (i = 0; i < ARRAY_SIZE(registers->values); i++)
		if (registers->known >> i & 1)
			follow_word(search, registers->values[i]);
	for (i = 0; i < stack->copy.size; i += word_size) {
		const char *at = stack->bytes + i;
		unsigned long word = word_size == sizeof(u32) ? *(u32 *)at : *(unsigned long *)at;

		if (word >= PAGE_SIZE && word - stack->copy.start >= stack->copy.size &&
		    word - search->seen_start >= search->seen_size)
			follow_word(search, word);
	}
}

void tapvm_keep_stack(struct tapvm_met_files *files, const struct tapvm_errand *errand,
		      const struct tvm_thread *thread)
{
	size_t size = sizeof(struct postponed) + errand->stack_size;
	struct postponed *stack = thread ? tvm_port_alloc(size) : NULL;

	if (!stack)
		return settle(files, errand->number, given_up);
	stack->size = size;
	stack->number = errand->number;
	stack->registers = errand->registers;
	stack->copy = (struct tapvm_stack_copy){ .start = errand->stack_start,
						 .size = errand->stack_size, .bytes = stack->bytes,
						 .mappings = stack->mappings };
	memcpy(stack->bytes, errand->stack, errand->stack_size);
	follow_words(&(struct search){ files, stack, thread, { .copy = &stack->copy } });
	list_add_tail(&stack->link, &files->postponed);
	WRITE_ONCE(files->postponed_memory, files->postponed_memory + size);
}

static bool is_waiting(const struct postponed *stack)
{
	u32 i;

	for (i = 0; i < stack->copy.mapping_count; i++)
		if (stack->files[i] && tapvm_is_on_its_way(stack->files[i]))
			return true;
	return false;
}

static const char *walk_copy(struct tapvm_met_files *files, const struct postponed *stack)
{
	const struct tvm_parameters *parameters = &files->machine->parameters;
	const struct tvm_thread thread = { .copy = &stack->copy };
	struct tvm_placed_writer writer =
		tvm_start_placed(files->walked, parameters->string_size - 1, true);
	struct tvm_user_walk *walk = files->walk;
	u32 size;
	bool fits;

	walk->thread = &thread;
	walk->registers = stack->registers;
	tvm_user_unwind(files->machine->user_space, walk, parameters->backtrace_depth, false);
	walk->thread = NULL;
	size = tvm_place_walk(walk, &writer, &fits);
	return kmemdup_nul(files->walked, size, GFP_KERNEL_ACCOUNT) ?: given_up;
}

static void forget_copy(struct tapvm_met_files *files, struct postponed *stack)
{
	WRITE_ONCE(files->postponed_memory, files->postponed_memory - stack->size);
	list_del(&stack->link);
	tvm_port_free(stack);
}

void tapvm_complete_stacks(struct tapvm_met_files *files)
{
	struct postponed *stack, *next;

	list_for_each_entry_safe(stack, next, &files->postponed, link) {
		if (is_waiting(stack))
			continue;
		settle(files, stack->number, walk_copy(files, stack));
		forget_copy(files, stack);
		cond_resched();
	}
}

bool tapvm_postponed_init(struct tapvm_met_files *files, struct tvm_refusal *refusal)
{
	const u32 both = TVM_USER_NEEDS_RULES | TVM_USER_NEEDS_LOADER;
	struct tvm_machine *machine = files->machine;
	const char *what = "copies of user stacks";
	char *stacks;
	u32 i;

	files->answers.postpone = postpone;
	files->answers.completed = completed;
	INIT_LIST_HEAD(&files->postponed);
	if ((machine->user_space->needs & both) != both)
		return true;
	files->postponed_limit = (files->mask + 1) * POSTPONED_PER_ENTRY;
	files->stack_errands = clamp_t(u32, 2 * num_online_cpus(), FEWEST_STACK_ERRANDS,
				       TAPVM_ERRANDS / 2);
	files->completed = tvm_allocate(machine, files->postponed_limit * sizeof(void *), what, refusal);
	files->walked = tvm_allocate(machine, machine->text_stride, what, refusal);
	files->walk = tvm_create_user_walk(machine, refusal);
	stacks = tvm_allocate(machine, files->stack_errands * LARGEST_COPY, what, refusal);
	for (i = 0; stacks && i < files->stack_errands; i++)
		files->errands[i].stack = stacks + i * LARGEST_COPY;
	return files->completed && files->walked && files->walk && stacks;
}

void tapvm_postponed_release(struct tapvm_met_files *files)
{
	struct postponed *stack, *next;
	u32 i;

	list_for_each_entry_safe(stack, next, &files->postponed, link)
		forget_copy(files, stack);
	for (i = 0; i < files->postponed_limit; i++)
		if (files->completed[i] != given_up)
			kfree(files->completed[i]);
}
