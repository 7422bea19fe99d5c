// SPDX-License-Identifier: GPL-2.0-or-later
/* Spends kernel time and touches memory in known amounts, when a letter is written to /proc/known. */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>

#define FIFTH 20000000

static u32 known_words[5] __aligned(8);

static __always_inline void spin(u32 rounds)
{
	while (rounds--)
		barrier();
}

static noinline __attribute__((noclone)) void known_heavy(u32 rounds)
{
	spin(rounds);
}

static noinline __attribute__((noclone)) void known_light(u32 rounds)
{
	spin(rounds);
}

static noinline __attribute__((noclone)) void known_leaf(u32 rounds)
{
	spin(rounds);
}

static noinline void known_often(void)
{
	known_leaf(4 * FIFTH);
}

static noinline void known_seldom(void)
{
	known_leaf(FIFTH);
}

/* Three writes and two reads of the first word, and one write of the second. */
static noinline void known_touch(void)
{
	WRITE_ONCE(known_words[0], 11);
	WRITE_ONCE(known_words[0], READ_ONCE(known_words[0]) + 1);
	WRITE_ONCE(known_words[0], READ_ONCE(known_words[0]) + 1);
	WRITE_ONCE(known_words[1], 99);
}

static ssize_t known_write(struct file *file, const char __user *text, size_t size, loff_t *position)
{
	char letter;

	if (get_user(letter, text))
		return -EFAULT;
	if (letter == 'f') {
		known_heavy(4 * FIFTH);
		known_light(FIFTH);
	} else if (letter == 'g') {
		known_often();
		known_seldom();
	} else if (letter == 't') {
		known_touch();
	} else {
		return -EINVAL;
	}
	return size;
}

static const struct proc_ops operations = { .proc_write = known_write };

static int __init known_init(void)
{
	return proc_create("known", 0200, NULL, &operations) ? 0 : -ENOMEM;
}
module_init(known_init);

static void __exit known_exit(void)
{
	remove_proc_entry("known", NULL);
}
module_exit(known_exit);

MODULE_DESCRIPTION("Known work for sampling and watchpoints");
MODULE_LICENSE("GPL");
