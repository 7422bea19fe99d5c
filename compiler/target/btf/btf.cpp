// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/btf/btf.hpp"

#include <bpf/btf.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <span>

#include "compiler/target/files/file.hpp"
#include "compiler/target/model/error.hpp"

// <bpf/libbpf.h> declares this too, but is large and is not valid C++.
extern "C" void* libbpf_set_print(int (*)(int, const char*, va_list));

namespace tapvm::target {
namespace {

/// Only BTF that stands alone begins its strings with the empty one.
bool is_split(std::string_view data) {
  btf_header header{};
  if (data.size() < sizeof header) return false;
  std::memcpy(&header, data.data(), sizeof header);
  const std::uint64_t strings = std::uint64_t{header.hdr_len} + header.str_off;
  return header.str_len == 0 ||
         (strings < data.size() && data[static_cast<std::size_t>(strings)] != '\0');
}

/// libbpf takes split BTF only from a file.
btf* parse_split(std::string_view data, btf* base) {
  const Descriptor file(memfd_create("btf", MFD_CLOEXEC));
  if (write(file.get(), data.data(), data.size()) != static_cast<ssize_t>(data.size())) {
    return nullptr;
  }
  return btf__parse_raw_split(fmt::format("/proc/self/fd/{}", file.get()).c_str(), base);
}

TypeKind kind_of(const btf_type* entry) {
  switch (btf_kind(entry)) {
    case BTF_KIND_INT:
      return TypeKind::Integer;
    case BTF_KIND_FLOAT:
      return TypeKind::Float;
    case BTF_KIND_PTR:
      return TypeKind::Pointer;
    case BTF_KIND_ARRAY:
      return TypeKind::Array;
    case BTF_KIND_STRUCT:
      return TypeKind::Struct;
    case BTF_KIND_UNION:
      return TypeKind::Union;
    case BTF_KIND_FWD:
      return btf_kflag(entry) ? TypeKind::Union : TypeKind::Struct;
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
      return TypeKind::Enum;
    case BTF_KIND_FUNC_PROTO:
      return TypeKind::Function;
    case BTF_KIND_TYPEDEF:
      return TypeKind::Typedef;
    case BTF_KIND_CONST:
      return TypeKind::Const;
    case BTF_KIND_VOLATILE:
      return TypeKind::Volatile;
    default:
      return TypeKind::Unsupported;
  }
}

bool is_declaration(const btf_type* entry) {
  return btf_is_fwd(entry) || (btf_is_any_enum(entry) && btf_vlen(entry) == 0);
}

/// Visits the offset of each enumerator's name, and its value.
template <typename Visitor>
void each_enumerator(const btf_type* entry, Visitor visit) {
  if (btf_is_enum64(entry)) {
    for (const auto& each : std::span(btf_enum64(entry), btf_vlen(entry))) {
      visit(each.name_off, static_cast<std::int64_t>(btf_enum64_value(&each)));
    }
  } else if (btf_is_enum(entry)) {
    for (const auto& each : std::span(btf_enum(entry), btf_vlen(entry))) {
      const std::int64_t as_unsigned = static_cast<std::uint32_t>(each.val);
      visit(each.name_off, btf_kflag(entry) ? each.val : as_unsigned);
    }
  }
}

}  // namespace

Btf::Btf(std::string_view data, std::string origin, unsigned word_size, Lazy<Btf> base)
    : TypeTable(word_size), origin_(std::move(origin)), btf_(nullptr, btf__free) {
  libbpf_set_print(nullptr);
  if (!is_split(data)) {
    btf_.reset(btf__new(data.data(), static_cast<std::uint32_t>(data.size())));
  } else if (base) {
    base_ = base.shared();
    first_id_ = btf__type_cnt(base_->btf_.get());
    btf_.reset(parse_split(data, base_->btf_.get()));
  } else {
    throw Error(fmt::format("the BTF of {} extends the kernel's, which was not found", origin_));
  }
  if (!btf_) throw Error(fmt::format("the BTF of {} is damaged, or too new for libbpf", origin_));
}

const char* Btf::text(std::uint32_t offset) const {
  const char* found = btf__name_by_offset(btf_.get(), offset);
  return found != nullptr ? found : "";
}

std::vector<std::uint32_t> Btf::named(std::string_view name) {
  constexpr unsigned kScansWorthATable = 24;
  std::vector<std::uint32_t> ids;
  if (name.empty()) return ids;
  if (++questions_ <= kScansWorthATable) {
    const std::uint32_t count = btf__type_cnt(btf_.get());
    for (std::uint32_t id = first_id_; id < count; ++id) {
      const char* candidate = text(btf__type_by_id(btf_.get(), id)->name_off);
      if (*candidate == '\0') continue;
      if (*candidate == name.front() && name == candidate) ids.push_back(id);
      if (questions_ == kScansWorthATable) by_name_.emplace(candidate, id);
    }
    return ids;
  }
  const auto [first, last] = by_name_.equal_range(name);
  for (auto each = first; each != last; ++each) ids.push_back(each->second);
  std::ranges::sort(ids);
  return ids;
}

TypeInfo Btf::read(std::uint64_t id) {
  const btf_type* entry = btf__type_by_id(btf_.get(), static_cast<std::uint32_t>(id));
  for (unsigned depth = 0; entry != nullptr; ++depth) {
    check_type_depth(depth);
    if (!btf_is_restrict(entry) && !btf_is_type_tag(entry)) break;
    entry = btf__type_by_id(btf_.get(), entry->type);
  }
  if (entry == nullptr) throw Error(fmt::format("the BTF of {} is damaged", origin_));
  if (btf_is_void(entry)) return {};

  TypeInfo info;
  info.kind = kind_of(entry);
  info.name = text(entry->name_off);
  info.is_declaration = is_declaration(entry);
  if (info.is_declaration || info.kind == TypeKind::Unsupported) return info;
  switch (info.kind) {
    case TypeKind::Integer:
      info.is_signed = (btf_int_encoding(entry) & BTF_INT_SIGNED) != 0;
      info.is_character = info.name.ends_with("char");
      [[fallthrough]];
    case TypeKind::Float:
      info.size = entry->size;
      break;
    case TypeKind::Array:
      info.target = type(btf_array(entry)->type);
      info.count = btf_array(entry)->nelems;
      break;
    case TypeKind::Struct:
    case TypeKind::Union:
      info.size = entry->size;
      for (std::uint32_t i = 0; i < btf_vlen(entry); ++i) {
        const btf_member& member = btf_members(entry)[i];
        info.members.push_back({text(member.name_off), type(member.type),
                                btf_member_bit_offset(entry, i),
                                btf_member_bitfield_size(entry, i)});
      }
      break;
    case TypeKind::Enum:
      info.size = entry->size;
      info.is_signed = btf_kflag(entry);
      each_enumerator(entry, [&](std::uint32_t name, std::int64_t value) {
        info.enumerators.push_back({text(name), value});
      });
      break;
    default:
      info.size = info.kind == TypeKind::Pointer ? word_size() : 0;
      info.target = type(entry->type);
  }
  return info;
}

std::vector<NamedType> Btf::definitions(TypeKind kind, std::string_view name) {
  std::vector<NamedType> found;
  for (const std::uint32_t id : named(name)) {
    const btf_type* entry = btf__type_by_id(btf_.get(), id);
    if (kind_of(entry) == kind && !is_declaration(entry)) found.push_back({type(id)});
  }
  return found;
}

std::vector<std::int64_t> Btf::enumerator_values(std::string_view name) {
  std::vector<std::int64_t> values;
  const std::uint32_t count = btf__type_cnt(btf_.get());
  for (std::uint32_t id = first_id_; id < count; ++id) {
    each_enumerator(btf__type_by_id(btf_.get(), id), [&](std::uint32_t offset, std::int64_t value) {
      if (name == text(offset)) values.push_back(value);
    });
  }
  return values;
}

// pahole writes the types of a file and then its functions.
std::uint32_t Btf::unit_of(std::uint32_t function) {
  if (unit_ends_.empty()) {
    const std::uint32_t count = btf__type_cnt(btf_.get());
    bool is_among_functions = false;
    for (std::uint32_t id = first_id_; id < count; ++id) {
      const btf_type* entry = btf__type_by_id(btf_.get(), id);
      if (btf_is_func_proto(entry) || btf_is_decl_tag(entry)) continue;
      if (is_among_functions && !btf_is_func(entry)) unit_ends_.push_back(id);
      is_among_functions = btf_is_func(entry);
    }
    unit_ends_.push_back(count);
  }
  return *std::ranges::upper_bound(unit_ends_, function);
}

std::vector<Prototype> Btf::functions(std::string_view name) {
  std::vector<Prototype> prototypes;
  for (const std::uint32_t id : named(name)) {
    const btf_type* entry = btf__type_by_id(btf_.get(), id);
    if (!btf_is_func(entry)) continue;
    const btf_type* signature = btf__type_by_id(btf_.get(), entry->type);
    if (signature == nullptr || !btf_is_func_proto(signature)) continue;
    Prototype& prototype =
        prototypes.emplace_back(Prototype{type(signature->type), {}, unit_of(id)});
    for (const btf_param& parameter : std::span(btf_params(signature), btf_vlen(signature))) {
      if (parameter.type == 0) break;  // An ellipsis.
      prototype.parameters.push_back({text(parameter.name_off), type(parameter.type), {}, true});
    }
  }
  return prototypes;
}

std::optional<Type> Btf::variable(std::string_view name) {
  for (const std::uint32_t id : named(name)) {
    const btf_type* entry = btf__type_by_id(btf_.get(), id);
    if (btf_is_var(entry)) return type(entry->type);
  }
  return std::nullopt;
}

}  // namespace tapvm::target
