// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Probes on files under /proc/systemtap/NAME, where scripts expect them. Their handlers run like
 * any hit: one that could be preempted while it held the script's locks would stall every other.
 */
#include <linux/ctype.h>
#include <linux/mount.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/probes.h"

#define ROOT "systemtap"

/* A file or folder that a script has. Sites with one path share a node. */
struct proc_node {
	struct list_head link;
	struct tapvm_folder *folder;
	struct proc_dir_entry *entry;
	bool is_file;
	/* Within the script's folder; it points into the program. */
	struct tvm_bytes path;
};

struct tapvm_folder {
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

static bool same_path(struct tvm_bytes a, struct tvm_bytes b)
{
	return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

/* The next site of a kind for a file, from `*index` on; NULL if there is none. */
static const struct tapvm_attachment *next_site(const struct proc_node *file, enum tvm_probe_kind kind,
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

static u32 reply_limit(const struct proc_node *file)
{
	const struct tapvm_attachment *reader;
	u32 index = 0, size = 1;

	while ((reader = next_site(file, TVM_PROBE_PROCFS_READ, &index)))
		size = max_t(u32, size, reader->site->amount ?: reader->machine->parameters.string_size);
	return size - 1;
}

static int run_readers(const struct proc_node *file, struct tvm_request *reply)
{
	const struct tapvm_attachment *reader;
	int error = -EINVAL;
	bool whole = false;
	u32 index = 0;

	while ((reader = next_site(file, TVM_PROBE_PROCFS_READ, &index))) {
		if (!tapvm_hit(reader->handler, NULL, NULL, reply))
			return -EIO;
		whole |= reader->site->spread;
		error = 0;
	}
	return whole && reply->cut ? -EFBIG : error;
}

/* After a failure there is no text, so a read at any position asks again. */
static int ask(const struct proc_node *file, struct tvm_request *reply)
{
	u32 room = reply_limit(file);
	int error;

	*reply = (struct tvm_request){ .text = reply->text ?: tvm_port_alloc(room), .room = room };
	error = reply->text ? run_readers(file, reply) : -ENOMEM;
	if (error) {
		tvm_port_free(reply->text);
		reply->text = NULL;
	}
	return error;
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
	const struct proc_node *node = pde_data(file_inode(file));
	u32 taken = min_t(size_t, size, node->folder->probes->machine->parameters.string_size - 1);
	char *text = memdup_user_nul(buffer, taken);
	const struct tapvm_attachment *writer;
	ssize_t result = -EINVAL;
	u32 index = 0;

	if (IS_ERR(text))
		return PTR_ERR(text);
	while (result != -EIO && (writer = next_site(node, TVM_PROBE_PROCFS_WRITE, &index))) {
		struct tvm_request request = { .text = text, .size = taken };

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

static umode_t mode_of(const struct proc_node *file)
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

static int create_entry(struct proc_node *node, struct proc_dir_entry *parent, u32 start)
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
static struct proc_node *get_node(struct tapvm_folder *folder, struct proc_dir_entry *parent,
			     struct tvm_bytes path, u32 start, bool is_file)
{
	struct proc_node *node;
	int error;

	list_for_each_entry(node, &folder->nodes, link)
		if (same_path(node->path, path))
			return node->is_file == is_file ? node : ERR_PTR(-EEXIST);
	node = kzalloc(sizeof(*node), GFP_KERNEL_ACCOUNT);
	if (!node)
		return ERR_PTR(-ENOMEM);
	*node = (struct proc_node){ .folder = folder, .is_file = is_file, .path = path };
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
		struct proc_node *node;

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

/* Returns 0 if a folder has an entry of that name. */
static int find_entry(struct dentry *folder, const char *name)
{
	struct dentry *entry = tapvm_look_up(folder, name);

	if (IS_ERR(entry))
		return PTR_ERR(entry);
	dput(entry);
	return 0;
}

/* The root is never removed: SystemTap's modules share it, and their folders would go with it. */
static int make_way_in(struct dentry *proc, const char *name)
{
	struct dentry *root = tapvm_look_up(proc, ROOT);
	int error;

	if (root == ERR_PTR(-ENOENT))
		return proc_mkdir(ROOT, NULL) ? 0 : -ENOMEM;
	if (IS_ERR(root))
		return PTR_ERR(root);
	error = find_entry(root, name);
	dput(root);
	return error == -ENOENT ? 0 : error ?: -EEXIST;
}

/* procfs warns at a name that is taken, and the caller's own /proc may be anything or nothing. */
static int make_way(const char *name)
{
	struct vfsmount *mount = vfs_kern_mount(get_fs_type("proc"), SB_KERNMOUNT, "proc", NULL);
	int error;

	if (IS_ERR(mount))
		return PTR_ERR(mount);
	error = make_way_in(mount->mnt_root, name);
	mntput(mount);
	return error;
}

static bool is_fit_name(const char *name)
{
	const char *at = name;

	while (isalnum(*at) || *at == '_' || *at == '-')
		at++;
	return at != name && !*at;
}

static int create_folder(struct tapvm_probes *probes)
{
	const struct tvm_parameters *parameters = &probes->machine->parameters;
	int error = is_fit_name(parameters->name) ? make_way(parameters->name) : -EINVAL;
	char path[sizeof(ROOT "/") + sizeof(parameters->name)];
	struct tapvm_folder *folder;

	if (error)
		return error;
	snprintf(path, sizeof(path), ROOT "/%s", parameters->name);
	folder = kzalloc(sizeof(*folder), GFP_KERNEL_ACCOUNT);
	if (folder)
		folder->entry = proc_mkdir(path, NULL);
	if (!folder || !folder->entry) {
		kfree(folder);
		return -ENOMEM;
	}
	folder->probes = probes;
	INIT_LIST_HEAD(&folder->nodes);
	probes->folder = folder;
	return 0;
}

static void drop_if_unused(struct tapvm_probes *probes)
{
	struct tapvm_folder *folder = probes->folder;
	struct proc_node *node, *next;

	if (folder && !folder->users) {
		/* This waits for reads and writes, and releases the files that are open. */
		proc_remove(folder->entry);
		list_for_each_entry_safe(node, next, &folder->nodes, link)
			kfree(node);
		kfree(folder);
		probes->folder = NULL;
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
