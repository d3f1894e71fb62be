// A library that is loaded on first use, so that commands which never need it start sooner.
#pragma once

#include <initializer_list>
#include <string>

namespace caret {

// Stays loaded until the process ends. Both calls throw kUnsupported, naming `package`.
class SharedLibrary {
 public:
  // Takes the first of `file_names` that loads.
  SharedLibrary(std::initializer_list<const char*> file_names, std::string package);

  template <class Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(Address(name));
  }

 private:
  void* Address(const char* name) const;

  std::string package_;
  void* handle_ = nullptr;
};

}  // namespace caret

// In a struct that has a SharedLibrary called `library`: a member that points to that function.
#define CARET_LIBRARY_FUNCTION(member, name) \
  decltype(&(name)) member = library.Find<decltype(name)>(#name)
