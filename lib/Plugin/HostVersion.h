//===- HostVersion.h - Is this the right LLVM? ------------------*- C++ -*-===//

#ifndef POSET_LIB_PLUGIN_HOSTVERSION_H
#define POSET_LIB_PLUGIN_HOSTVERSION_H

namespace poset {

/// Whether the program that loaded the plugin has the LLVM that it was built
/// for. If not, the user has been told, and nothing of the host's may be used.
bool hostMatches();

} // namespace poset

#endif // POSET_LIB_PLUGIN_HOSTVERSION_H
