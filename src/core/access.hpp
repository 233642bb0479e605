#pragma once

#include <utility>

namespace gradplan {

/// Gives the library access to the private parts of its public classes, so that their headers name nothing
/// internal.
struct Access {
  template <class Public> static auto& impl(Public& object) { return *object.impl_; }
  /// The private `Impl` of a public class.
  template <class Public> struct Inside {
    using Impl = typename Public::Impl;
  };
  template <class Public, class Pointer> static Public wrap(Pointer impl) { return Public(std::move(impl)); }
};

} // namespace gradplan
