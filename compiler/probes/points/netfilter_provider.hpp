// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// netfilter.pf("NFPROTO_IPV4").hook("NF_INET_LOCAL_IN").priority("10")
std::unique_ptr<ProbeProvider> make_netfilter_provider(target::Target& target);

}  // namespace tapvm::probes
