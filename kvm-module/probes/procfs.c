// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Probes on files under /proc/systemtap/NAME, where scripts expect them. Their handlers run like
 * any hit: one that could be preempted while it held the script's locks would stall every other.
 */
#include <linux/ctype.h>
#include <linux/namei.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>

#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/probes.h"

#define ROOT "systemtap"

/* A file or folder that a script has. Sites with one path share a node. */
struct node {
	struct list_head link;
	struct tapvm_folder *folder;
	struct proc_dir_entry *entry;
	bool is_file;
	/* Within the script's folder; it points into the program. */
	struct tvm_bytes path;
};

struct tapvm_folder {
	struct list_head link;
	struct tapvm_probes *probes;
	struct proc_dir_entry *entry;
	struct list_head nodes;
	u32 users;
};

/* One open file's copy of what the read handler said. */
struct reading {
	struct mutex lock;
	struct tvm_request reply;
};

static DEFINE_MUTEX(folders_lock);
static LIST_HEAD(folders);
/* NULL if SystemTap made it. */
static struct proc_dir_entry *root;

static bool same_path(struct tvm_bytes a, struct tvm_bytes b)
{
	return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

/* The next site of a kind for a file, from `*index` on; NULL if there is none. */
static const struct tapvm_attachment *next_site(const struct node *file, enum tvm_probe_kind kind,
						u32 *index)
{
	const struct tapvm_probes *probes = file->folder->probes;
	const struct tvm_image *image = &probes->machine->image;

	while (*index < image->site_count) {
		const struct tvm_site *site = &image->sites[(*index)++];

		if (site->kind == kind && same_path(image->strings[site->symbol], file->path))
			return probes->attachments[*index - 1];
	}
	return NULL;
}

static int ask(const struct node *file, struct tvm_request *reply)
{
	u32 index = 0;
	const struct tapvm_attachment *reader = next_site(file, TVM_PROBE_PROCFS_READ, &index);

	if (!reader)
		return -EINVAL;
	if (!reply->text) {
		reply->room = (reader->site->amount ?: reader->machine->parameters.string_size) - 1;
		reply->text = tvm_port_alloc(reply->room);
		if (!reply->text)
			return -ENOMEM;
	}
	reply->size = 0;
	if (tapvm_hit(reader->handler, NULL, NULL, reply))
		return 0;
	reply->size = 0;
	return -EIO;
}

static ssize_t file_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	struct reading *reading = file->private_data;
	ssize_t result = 0;

	if (mutex_lock_killable(&reading->lock))
		return -EINTR;
	if (!*position || !reading->reply.text)
		result = ask(pde_data(file_inode(file)), &reading->reply);
	if (!result)
		result = simple_read_from_buffer(buffer, room, position, reading->reply.text,
						 reading->reply.size);
	mutex_unlock(&reading->lock);
	return result;
}

/* A write that is longer than a string is a short one, so the writer sends the rest again. */
static ssize_t file_write(struct file *file, const char __user *buffer, size_t size, loff_t *position)
{
	const struct node *node = pde_data(file_inode(file));
	u32 taken = min_t(size_t, size, node->folder->probes->machine->parameters.string_size - 1);
	char *text = memdup_user_nul(buffer, taken);
	const struct tapvm_attachment *writer;
	ssize_t result = -EINVAL;
	u32 index = 0;

	if (IS_ERR(text))
		return PTR_ERR(text);
	while (result != -EIO && (writer = next_site(node, TVM_PROBE_PROCFS_WRITE, &index))) {
		struct tvm_request request = { text, taken, 0 };

		result = tapvm_hit(writer->handler, NULL, NULL, &request) ? (ssize_t)taken : -EIO;
	}
	kfree(text);
	return result;
}

static int file_open(struct inode *inode, struct file *file)
{
	struct reading *reading = kzalloc(sizeof(*reading), GFP_KERNEL_ACCOUNT);

	if (!reading)
		return -ENOMEM;
	mutex_init(&reading->lock);
	file->private_data = reading;
	return 0;
}

static int file_release(struct inode *inode, struct file *file)
{
	struct reading *reading = file->private_data;

	tvm_port_free(reading->reply.text);
	kfree(reading);
	return 0;
}

static const struct proc_ops operations = {
	.proc_open = file_open,
	.proc_read = file_read,
	.proc_write = file_write,
	.proc_lseek = default_llseek,
	.proc_release = file_release,
};

static umode_t mode_of(const struct node *file)
{
	const struct tapvm_attachment *attachment;
	u32 readers = 0, writers = 0;
	umode_t mode = 0;

	while ((attachment = next_site(file, TVM_PROBE_PROCFS_READ, &readers)))
		mode |= attachment->site->offset;
	while ((attachment = next_site(file, TVM_PROBE_PROCFS_WRITE, &writers)))
		mode |= attachment->site->offset;
	/* procfs would take 0 to mean readable by all. */
	return mode ?: 0100;
}

static int create_entry(struct node *node, struct proc_dir_entry *parent, u32 start)
{
	char *name = kmemdup_nul(node->path.data + start, node->path.size - start, GFP_KERNEL);
	int error = 0;

	if (!name)
		return -ENOMEM;
	/* The kernel warns at such names. */
	if (!*name || strlen(name) > NAME_MAX || !strcmp(name, ".") || !strcmp(name, ".."))
		error = -EINVAL;
	else if (node->is_file)
		node->entry = proc_create_data(name, mode_of(node), parent, &operations, node);
	else
		node->entry = proc_mkdir(name, parent);
	kfree(name);
	return error || node->entry ? error : -ENOMEM;
}

/* Finds or makes the node for a path whose last part begins at `start`. */
static struct node *get_node(struct tapvm_folder *folder, struct proc_dir_entry *parent,
			     struct tvm_bytes path, u32 start, bool is_file)
{
	struct node *node;
	int error;

	list_for_each_entry(node, &folder->nodes, link)
		if (same_path(node->path, path))
			return node->is_file == is_file ? node : ERR_PTR(-EEXIST);
	node = kzalloc(sizeof(*node), GFP_KERNEL_ACCOUNT);
	if (!node)
		return ERR_PTR(-ENOMEM);
	*node = (struct node){ .folder = folder, .is_file = is_file, .path = path };
	error = create_entry(node, parent, start);
	if (error) {
		kfree(node);
		return ERR_PTR(error);
	}
	list_add(&node->link, &folder->nodes);
	return node;
}

static int add_file(struct tapvm_folder *folder, struct tvm_bytes path)
{
	struct proc_dir_entry *parent = folder->entry;
	u32 start = 0, end;

	if (path.size >= PATH_MAX)
		return -ENAMETOOLONG;
	for (end = 0; end <= path.size; end++) {
		struct node *node;

		if (end < path.size && path.data[end] != '/')
			continue;
		node = get_node(folder, parent, (struct tvm_bytes){ path.data, end }, start,
				end == path.size);
		if (IS_ERR(node))
			return PTR_ERR(node);
		parent = node->entry;
		start = end + 1;
	}
	return 0;
}

static bool exists(const char *name)
{
	struct path path;

	if (kern_path(name, 0, &path))
		return false;
	path_put(&path);
	return true;
}

static int check_name(const char *name, const char *path)
{
	const struct tapvm_folder *other;
	const char *at;

	for (at = name; isalnum(*at) || *at == '_' || *at == '-'; at++)
		;
	if (at == name || *at)
		return -EINVAL;
	list_for_each_entry(other, &folders, link)
		if (!strcmp(name, other->probes->machine->parameters.name))
			return -EEXIST;
	return exists(path) ? -EEXIST : 0;
}

static int create_folder(struct tapvm_probes *probes)
{
	const struct tvm_parameters *parameters = &probes->machine->parameters;
	char path[sizeof("/proc/" ROOT "/") + sizeof(parameters->name)];
	struct tapvm_folder *folder;
	int error;

	snprintf(path, sizeof(path), "/proc/" ROOT "/%s", parameters->name);
	error = check_name(parameters->name, path);
	if (error)
		return error;
	if (!root && !exists("/proc/" ROOT)) {
		root = proc_mkdir(ROOT, NULL);
		if (!root)
			return -ENOMEM;
	}
	folder = kzalloc(sizeof(*folder), GFP_KERNEL_ACCOUNT);
	if (folder)
		folder->entry = proc_mkdir(path + strlen("/proc/"), NULL);
	if (!folder || !folder->entry) {
		kfree(folder);
		return -ENOMEM;
	}
	folder->probes = probes;
	INIT_LIST_HEAD(&folder->nodes);
	list_add(&folder->link, &folders);
	probes->folder = folder;
	return 0;
}

static void drop_if_unused(struct tapvm_probes *probes)
{
	struct tapvm_folder *folder = probes->folder;
	struct node *node, *next;

	if (folder && !folder->users) {
		/* This waits for reads and writes, and releases the files that are open. */
		proc_remove(folder->entry);
		list_for_each_entry_safe(node, next, &folder->nodes, link)
			kfree(node);
		list_del(&folder->link);
		kfree(folder);
		probes->folder = NULL;
	}
	if (list_empty(&folders)) {
		proc_remove(root);
		root = NULL;
	}
}

static int attach_procfs(struct tapvm_attachment *attachment)
{
	struct tapvm_probes *probes = attachment->probes;
	int error = 0;

	mutex_lock(&folders_lock);
	if (!probes->folder)
		error = create_folder(probes);
	if (!error)
		error = add_file(probes->folder, probes->machine->image.strings[attachment->site->symbol]);
	if (!error)
		probes->folder->users++;
	drop_if_unused(probes);
	mutex_unlock(&folders_lock);
	return error;
}

/* Reads and writes are only ever detached one straight after the other, and stop together. */
static void detach_procfs(struct tapvm_attachment **attachments, u32 count)
{
	mutex_lock(&folders_lock);
	attachments[0]->probes->folder->users -= count;
	drop_if_unused(attachments[0]->probes);
	mutex_unlock(&folders_lock);
}

const struct tapvm_probe_kind tapvm_procfs_kind = {
	.size = sizeof(struct tapvm_attachment),
	.attach = attach_procfs,
	.detach = detach_procfs,
};
