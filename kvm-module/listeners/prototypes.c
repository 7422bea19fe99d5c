// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds how many registers hold a function's arguments. A wrong count would corrupt the call, so it
 * comes from the running kernel's BTF and never from a program. The kernel exports no way to ask,
 * but shows its BTF in sysfs.
 */
#include <linux/bsearch.h>
#include <linux/btf.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/sort.h>

#include "kvm-module/listeners/direct.h"

#define ARGUMENT_REGISTERS	6
#define LONGEST_CHAIN		32
/* Stands for a name that BTF has not described yet. */
#define NOT_SEEN		(TAPVM_UNKNOWN_ARGUMENTS - 1)

/* The kernel's BTF, or a module's, whose types and strings are numbered on from the kernel's. */
struct types {
	const struct types *base;
	struct btf_header *header;
	const char *strings;
	const struct btf_type **list;
	u32 first_id;
	u32 first_string;
	u32 count;
};

static struct btf_header *read_btf(const char *name, size_t *size)
{
	char path[sizeof("/sys/kernel/btf/") + MODULE_NAME_LEN];
	struct file *file;
	loff_t done = 0;
	void *bytes;

	snprintf(path, sizeof(path), "/sys/kernel/btf/%s", name);
	file = filp_open(path, O_RDONLY | O_NONBLOCK, 0);
	if (IS_ERR(file))
		return NULL;
	*size = i_size_read(file_inode(file));
	bytes = file_inode(file)->i_sb->s_magic == SYSFS_MAGIC &&
		!strcmp(file->f_path.dentry->d_name.name, name) ? tvm_port_alloc(*size) : NULL;
	while (bytes && done < *size && kernel_read(file, bytes + done, *size - done, &done) > 0)
		cond_resched();
	fput(file);
	if (done == *size && *size >= sizeof(struct btf_header))
		return bytes;
	tvm_port_free(bytes);
	return NULL;
}

/* Of what follows a type. Negative for a kind that is newer than this code. */
static long trailer_size(const struct btf_type *type)
{
	static const s8 fixed[] = {
		[BTF_KIND_INT] = 4, [BTF_KIND_ARRAY] = 12, [BTF_KIND_VAR] = 4, [BTF_KIND_DECL_TAG] = 4,
		[BTF_KIND_ENUM64] = 0,
	};
	static const s8 each[] = {
		[BTF_KIND_STRUCT] = 12, [BTF_KIND_UNION] = 12, [BTF_KIND_ENUM] = 8,
		[BTF_KIND_FUNC_PROTO] = 8, [BTF_KIND_DATASEC] = 12, [BTF_KIND_ENUM64] = 12,
	};
	u32 kind = btf_kind(type);

	return kind < ARRAY_SIZE(each) ? fixed[kind] + each[kind] * btf_vlen(type) : -1;
}

static bool load_types(struct types *types, const char *name)
{
	const struct btf_header *header;
	const void *at, *end;
	size_t size;

	types->header = read_btf(name, &size);
	header = types->header;
	if (!header || header->magic != BTF_MAGIC ||
	    (u64)header->hdr_len + header->type_off + header->type_len > size ||
	    (u64)header->hdr_len + header->str_off + header->str_len > size)
		return false;
	types->first_id = types->base ? types->base->first_id + types->base->count : 1;
	types->first_string = types->base ? types->base->header->str_len : 0;
	types->strings = (const char *)header + header->hdr_len + header->str_off;
	types->list = tvm_port_alloc(header->type_len / sizeof(struct btf_type) * sizeof(void *));
	at = (const void *)header + header->hdr_len + header->type_off;
	for (end = at + header->type_len; types->list && at + sizeof(struct btf_type) <= end;) {
		if (trailer_size(at) < 0)
			return false;
		types->list[types->count++] = at;
		at += sizeof(struct btf_type) + trailer_size(at);
	}
	return at == end;
}

static void release_types(struct types *types)
{
	tvm_port_free(types->list);
	tvm_port_free(types->header);
}

static const struct btf_type *type_numbered(const struct types *types, u32 id)
{
	if (id < types->first_id)
		return types->base ? type_numbered(types->base, id) : NULL;
	return id - types->first_id < types->count ? types->list[id - types->first_id] : NULL;
}

static const char *name_of(const struct types *types, const struct btf_type *type)
{
	if (type->name_off < types->first_string)
		return name_of(types->base, type);
	if (type->name_off - types->first_string >= types->header->str_len)
		return "";
	return types->strings + type->name_off - types->first_string;
}

static bool fits_register(const struct types *types, u32 id)
{
	const struct btf_type *type = type_numbered(types, id);
	u32 links;

	for (links = 0; type && links < LONGEST_CHAIN; links++) {
		switch (btf_kind(type)) {
		case BTF_KIND_PTR:
			return true;
		case BTF_KIND_INT:
		case BTF_KIND_ENUM:
		case BTF_KIND_ENUM64:
			return type->size <= sizeof(long);
		case BTF_KIND_STRUCT:
			/* Such as a pte_t. With more members it may be packed, and go on the stack. */
			if (btf_vlen(type) != 1 || type->size > sizeof(long))
				return false;
			type = type_numbered(types, btf_type_member(type)->type);
			break;
		case BTF_KIND_TYPEDEF:
		case BTF_KIND_CONST:
		case BTF_KIND_VOLATILE:
		case BTF_KIND_RESTRICT:
		case BTF_KIND_TYPE_TAG:
			type = type_numbered(types, type->type);
			break;
		default:
			return false;
		}
	}
	return false;
}

static u8 count_arguments(const struct types *types, const struct btf_type *function)
{
	const struct btf_type *prototype = type_numbered(types, function->type);
	u32 i;

	if (!prototype || btf_kind(prototype) != BTF_KIND_FUNC_PROTO ||
	    btf_vlen(prototype) > ARGUMENT_REGISTERS ||
	    (prototype->type && !fits_register(types, prototype->type)))
		return TAPVM_UNKNOWN_ARGUMENTS;
	/* A variadic function's last parameter has type 0, which fits nothing. */
	for (i = 0; i < btf_vlen(prototype); i++)
		if (!fits_register(types, btf_params(prototype)[i].type))
			return TAPVM_UNKNOWN_ARGUMENTS;
	return btf_vlen(prototype);
}

static int compare_names(struct tvm_bytes one, struct tvm_bytes other)
{
	return one.size != other.size ? (int)(one.size - other.size) :
					memcmp(one.data, other.data, one.size);
}

static int by_name(const void *one, const void *other)
{
	return compare_names((*(struct tapvm_listener *const *)one)->name,
			     (*(struct tapvm_listener *const *)other)->name);
}

static int has_name(const void *name, const void *place)
{
	return compare_names(*(const struct tvm_bytes *)name,
			     (*(struct tapvm_listener *const *)place)->name);
}

static void match_functions(const struct types *types, struct tapvm_listener **sought, u32 count)
{
	u32 i;

	sort(sought, count, sizeof(*sought), by_name, NULL);
	for (i = 0; i < count; i++)
		sought[i]->arguments = NOT_SEEN;
	for (i = 0; i < types->count; i++) {
		struct tapvm_listener **found;
		struct tvm_bytes name;
		u8 arguments;

		if (btf_kind(types->list[i]) != BTF_KIND_FUNC)
			continue;
		name.data = name_of(types, types->list[i]);
		name.size = strlen(name.data);
		found = __inline_bsearch(&name, sought, count, sizeof(*sought), has_name);
		if (!found)
			continue;
		arguments = count_arguments(types, types->list[i]);
		if ((*found)->arguments != NOT_SEEN && (*found)->arguments != arguments)
			arguments = TAPVM_UNKNOWN_ARGUMENTS;
		(*found)->arguments = arguments;
	}
	for (i = 0; i < count; i++)
		if (sought[i]->arguments == NOT_SEEN)
			sought[i]->arguments = TAPVM_UNKNOWN_ARGUMENTS;
}

/* Each takes the task's registers. BTF knows it by only one of its several names. */
static bool is_system_call(struct tvm_bytes name)
{
	static const char *const prefixes[] = { "__x64_sys_", "__ia32_sys_", "__ia32_compat_sys_" };
	u32 i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (name.size > strlen(prefixes[i]) && str_has_prefix(name.data, prefixes[i]))
			return !memchr(name.data, '.', name.size);
	return false;
}

void tapvm_find_prototypes(struct tapvm_listener **places, u32 count)
{
	struct tapvm_listener **sought = tvm_port_alloc(array_size(count, sizeof(*sought)));
	struct types kernel = {}, own = { .base = &kernel };
	const struct module *module = places[0]->module;
	u32 unknown = 0, i;

	for (i = 0; sought && i < count; i++) {
		if (!module && is_system_call(places[i]->name))
			places[i]->arguments = 1;
		else if (places[i]->arguments == TAPVM_UNKNOWN_ARGUMENTS && places[i]->name.size)
			sought[unknown++] = places[i];
	}
	/* Clang changes the parameters of a static function without changing its name. */
	if (unknown && !IS_ENABLED(CONFIG_CC_IS_CLANG) && load_types(&kernel, "vmlinux") &&
	    (!module || load_types(&own, module->name)))
		match_functions(module ? &own : &kernel, sought, unknown);
	release_types(&own);
	release_types(&kernel);
	tvm_port_free(sought);
}
