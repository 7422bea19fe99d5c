// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/programs/damage.hpp"

#include <cstring>

#include "bytecode/format/layout.h"
#include "tests/fuzz/programs/constants.hpp"

namespace tapvm::fuzz {
namespace {

// A check that is wrong is most likely wrong by one.
template <typename Number>
void nudge(void* place, Random& random) {
  Number value{};
  std::memcpy(&value, place, sizeof value);
  value = static_cast<Number>(random.of<uint64_t>(
      {value + 1U, value - 1U, value ^ uint64_t{1} << random.below(8 * sizeof value),
       static_cast<uint64_t>(random_integer(random))}));
  std::memcpy(place, &value, sizeof value);
}

void damage_instruction(tvm_image& image, tvm_instruction& instruction, Random& random) {
  if (instruction.operand_count == 0 || random.percent(20)) {
    instruction.opcode = static_cast<u16>(random.below(TVM_OPCODE_COUNT + 1));
    return;
  }
  tvm_operand& operand =
      image.operands[instruction.first_operand + random.below(instruction.operand_count)];
  if (random.percent(20)) {
    operand.kind = random.below(TVM_OPERAND_INDEX);
  } else {
    nudge<uint64_t>(&operand.value, random);
  }
}

// False if the section that it chose is empty.
bool damage_record(tvm_image& image, Random& random) {
  const tvm_section& section = tvm_sections[random.below(TVM_SECTION_COUNT)];
  const u32 count = *tvm_section_count(&image, &section);
  if (count == 0) return false;
  size_t fields = 0;
  while (section.fields[fields].type != TVM_FIELD_END) fields++;
  const tvm_field& field = section.fields[random.below(fields)];
  void* place = *tvm_section_records(&image, &section) +
                size_t{random.below(count)} * section.record_size + field.offset;
  if (field.type == TVM_FIELD_U32) {
    nudge<uint32_t>(place, random);
  } else if (field.type == TVM_FIELD_S64) {
    nudge<uint64_t>(place, random);
  } else if (field.type == TVM_FIELD_BYTES) {
    u32& size = static_cast<tvm_bytes*>(place)->size;
    size = random.below(size);
  } else {
    damage_instruction(image, *static_cast<tvm_instruction*>(place), random);
  }
  return true;
}

}  // namespace

std::string damaged(std::string_view file, Random& random) {
  std::string result(file);
  tvm_image image{};
  tvm_refusal refusal{};
  if (tvm_image_read(&image, file.data(), file.size(), &refusal) && image.instruction_count != 0) {
    while (!damage_record(image, random)) {
    }
    result.resize(tvm_image_write(&image, nullptr, 0));
    tvm_image_write(&image, result.data(), result.size());
  }
  tvm_image_release(&image);
  return result;
}

void reseal(std::string& file) {
  if (file.size() < TVM_HEADER_SIZE) return;
  set_number(file, 0, TVM_MAGIC, 4);
  set_number(file, 4, TVM_FORMAT_VERSION, 4);
  set_number(file, 8, file.size(), 4);
  set_number(file, 12, tvm_crc32(&file[TVM_HEADER_SIZE], file.size() - TVM_HEADER_SIZE), 4);
}

}  // namespace tapvm::fuzz
