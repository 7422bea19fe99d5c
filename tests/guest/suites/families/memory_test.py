# SPDX-License-Identifier: GPL-2.0-or-later
"""The vm aliases."""

from .base import FamilyCase
from .lacks import lacks


class Memory(FamilyCase):
    def test_faults_and_mappings(self):
        self.expect("""
            @define ours %( (@known && address >> 16 == 0x5000) %)
            global faulting
            probe vm.pagefault {
              if (!@ours) next
              faulting = tid()
              printdln(" ", name, @in_hex(address & ~0xfff), write_access)
            }
            probe vm.pagefault.return {
              if (tid() != faulting) next
              faulting = -1
              printdln(" ", name, vm_fault_contains(fault_type, VM_FAULT_MINOR),
                       vm_fault_contains(fault_type, VM_FAULT_MAJOR))
            }
            probe vm.write_shared ? { if (@ours) printdln(" ", name, @in_hex(address)) }
            probe vm.write_shared_copy { if (@ours) printdln(" ", name, @in_hex(address), zero) }
            probe vm.mmap, vm.munmap { if (@ours) printdln(" ", name, @in_hex(address), length) }
            probe vm.brk { if (@known && length == 77 * 4096) printdln(" ", name, address % 4096) }
            """, "./known memory",
                    "pagefault 50000000 0", "pagefault 50001000 1", "pagefault 50000000 1",
                    "pagefault 1 0", "write_shared_copy 50000000 1",
                    "mmap 50000000 12288", "munmap 50000000 12288", "brk 0",
                    *["write_shared 50000000"] * (not lacks(self.guest.target, "vm.write_shared")))

    def test_allocations(self):
        vector, rounded = (616, 1024) if self.guest.target.architecture.bits == 32 else (1232, 2048)
        rounded <<= self.kernel.has("CONFIG_KASAN")  # The kernel counts its red zones.
        self.expect(f"""
            global vector, objects%
            probe vm.kmalloc {{
              if (!@known || bytes_req != {vector}) next
              vector = ptr
              printdln(" ", name, bytes_alloc, gfp_flag_name, @in_hex(gfp_flags),
                       caller_function =~ "iovec")
            }}
            probe vm.kfree {{ if (@known && ptr && ptr == vector) println(name) }}
            probe vm.kmem_cache_alloc {{
              if (!@known || caller_function != "vm_area_alloc") next
              objects[ptr] = 1
              printdln(" ", name, bytes_req == @cast_sizeof("vm_area_struct"),
                       bytes_alloc >= bytes_req)
            }}
            probe vm.kmem_cache_free {{
              if (@known && ptr in objects) printdln(" ", name, symname(call_site) != "")
            }}""", "./known memory",
                    f"kmalloc {rounded} GFP_KERNEL cc0 1", "kfree", "kmem_cache_alloc 1 1",
                    "kmem_cache_free 1",
                    # Up to 6.14, that function then allocates a lock too.
                    *(("kmem_cache_alloc 0 1",) if self.kernel.has("CONFIG_PER_VMA_LOCK")
                      and self.kernel.version < (6, 15) else ()))
