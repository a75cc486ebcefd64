//===- poset-choices.h - Let llvm-poset choose algorithms ---------*- C -*-===//
//
// For C and C++, with any compiler. Each function returns its default, unless
// the plugin has a model that says otherwise, and costs nothing once it is
// inlined. All arguments but Size must be constants. A name stands for one
// choice in the whole program, so all its uses must say the same.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_CHOICES_H
#define POSET_CHOICES_H

#if defined(__clang__) && (defined(__ELF__) || defined(__wasm__))
// The plugin knows the functions by these symbols, in either language.
#define POSET_SYMBOL(Name) __asm__("__" #Name)
// This tells the trainer which files of a project to look in.
__asm__(".ident \"poset-choices\"");
#else
#define POSET_SYMBOL(Name)
#endif

// NOLINTBEGIN(readability-identifier-naming)

/// Which of Algorithms, such as "insertion quick", to use at Size. Counts from
/// 0.
static inline int poset_select(const char *Name, long long Size, int Default,
                               const char *Algorithms)
    POSET_SYMBOL(poset_select);

/// A number from Low to High.
static inline long long poset_tunable(const char *Name, long long Default,
                                      long long Low, long long High)
    POSET_SYMBOL(poset_tunable);

/// One of Values, such as "1 2 4".
static inline long long poset_one_of(const char *Name, long long Default,
                                     const char *Values)
    POSET_SYMBOL(poset_one_of);

static inline int poset_select(const char *Name, long long Size, int Default,
                               const char *Algorithms) {
  (void)Name, (void)Size, (void)Algorithms;
  return Default;
}

static inline long long poset_tunable(const char *Name, long long Default,
                                      long long Low, long long High) {
  (void)Name, (void)Low, (void)High;
  return Default;
}

static inline long long poset_one_of(const char *Name, long long Default,
                                     const char *Values) {
  (void)Name, (void)Values;
  return Default;
}

// NOLINTEND(readability-identifier-naming)

#undef POSET_SYMBOL

#endif // POSET_CHOICES_H
