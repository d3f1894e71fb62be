#include "syntax/syntax.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

namespace caret {
namespace {

const Language& LanguageOf(std::string_view path) { return *LanguageFor(path, ""); }

// A line each: kind, full name, the first line of `whole`, `decorated` and `code`, and the last.
void Print(const std::vector<Definition>& outline, std::string& out) {
  for (const Definition& d : outline) {
    out += fmt::format("{} {}{}{} {},{},{}-{}: {}\n", KindName(d.kind), d.scope,
                       d.scope.empty() ? "" : ".", d.name, d.whole.begin_line,
                       d.decorated.begin_line, d.code.begin_line, d.code.end_line - 1, d.signature);
    Print(d.children, out);
  }
}

void ExpectWithin(const std::vector<Definition>& outline, std::string_view text) {
  for (const Definition& d : outline) {
    EXPECT_LE(d.whole.begin_byte, d.decorated.begin_byte);
    EXPECT_LE(d.decorated.begin_byte, d.code.begin_byte);
    EXPECT_LE(d.code.begin_byte, d.code.end_byte);
    EXPECT_LE(d.code.end_byte, text.size());
    ExpectWithin(d.children, text);
  }
}

// `text` starts with a newline, so its lines count from 1. Damaged copies of it must be safe too.
void ExpectOutline(std::string_view path, std::string_view text, std::string_view expected) {
  const Language& language = LanguageOf(path);
  std::string printed = "\n";
  Print(Outline(language, text).value(), printed);
  EXPECT_EQ(printed, expected);
  EXPECT_EQ(SyntaxErrors(language, text)->size(), 0);
  EXPECT_EQ(SyntaxErrors(language, text.substr(0, text.size() - 1))->size(), 0);
  EXPECT_NE(SyntaxErrors(language, std::string(text) + "(]\n")->size(), 0);

  std::mt19937 random(1);
  for (size_t size = 0; size < text.size(); size += 3) {
    std::string damaged(text.substr(0, size));
    if (size % 2) damaged[random() % size] = static_cast<char>(random());
    ExpectWithin(Outline(language, damaged).value(), damaged);
    const std::vector<SyntaxError> errors = SyntaxErrors(language, damaged).value();
    for (const SyntaxError& error : errors) EXPECT_LE(error.extent.end_byte, damaged.size());
  }
}

TEST(LanguageFor, GoesByNameThenByShebang) {
  const auto name = [](std::string_view path, std::string_view text = "") {
    const Language* language = LanguageFor(path, text);
    return language ? language->name : "none";
  };
  EXPECT_EQ(name("a.b/c.py"), "python");
  EXPECT_EQ(name("OLD.PY"), "python");
  EXPECT_EQ(name("x.d.ts"), "typescript");
  EXPECT_EQ(name("de.ts", "<?xml version"), "none");
  EXPECT_EQ(name("app/Gemfile"), "ruby");
  EXPECT_EQ(name("a.h", "#include <stdio.h>\nint f(void);\n"), "c");
  EXPECT_EQ(name("a.h", "#pragma once\nnamespace a {}\n"), "cpp");
  EXPECT_EQ(name("tool", "#!/usr/bin/env -S X=1 python3.12 -u\n"), "python");
  EXPECT_EQ(name("tool", "#! /bin/sh\r\n"), "bash");
  EXPECT_EQ(name("tool", "#!/usr/bin/perl\n"), "none");
  EXPECT_EQ(name("a.py/README"), "none");
  EXPECT_EQ(name("a."), "none");
}

TEST(Outline, Python) {
  ExpectOutline("a.py", R"(
LIMIT = 3  # Not about the class.
class Cart(Base):
    # The sum.
    @cached
    @other(1)
    async def total(
        self, tax
    ) -> int:
        # Inside.
        local = 1
        def inner(): pass
a, b = 1, 2
)",
                R"(
variable LIMIT 1,1,1-1: LIMIT = 3
class Cart 2,2,2-11: class Cart(Base)
method Cart.total 3,4,6-11: async def total(self, tax) -> int
function Cart.total.inner 11,11,11-11: def inner()
)");
}

TEST(Outline, JavaScript) {
  ExpectOutline("a.js", R"(
/** Adds. */
export const add = (a, b) => {
  const local = 1;
};
class A { static n = 1; get x() {} }
exports.run = function () {};
const table = {
  key: 1,
  go: () => 2,
};
test('x', () => { const hidden = <b/>; });
export default function () {}
)",
                R"(
function add 1,2,2-4: export const add = (a, b) =>
class A 5,5,5-5: class A
variable A.n 5,5,5-5: static n = 1
method A.x 5,5,5-5: get x()
function run 6,6,6-6: exports.run = function ()
variable table 7,7,7-10: const table = {
function table.go 9,9,9-9: go: () =>
function  12,12,12-12: export default function ()
)");
}

TEST(Outline, TypeScript) {
  ExpectOutline("a.ts", R"(
namespace N {
  export interface I { f(): void }
}
@Component({})
export abstract class A<T> {
  // Why.
  @Input()
  set(x: T) { return <T>x; }
}
type U = 1 | 2;
enum E { X }
)",
                R"(
module N 1,1,1-3: namespace N
interface N.I 2,2,2-2: export interface I
method N.I.f 2,2,2-2: f(): void
class A 4,4,5-9: export abstract class A<T>
method A.set 6,7,8-8: set(x: T)
type U 10,10,10-10: type U = 1 | 2
enum E 11,11,11-11: enum E
)");
}

TEST(Outline, Tsx) {
  ExpectOutline("a.tsx", R"(
export const App = (p: Props) => <div>{p.x}</div>;
)",
                R"(
function App 1,1,1-1: export const App = (p: Props) =>
)");
}

TEST(Outline, C) {
  ExpectOutline("a.c", R"(
#define MAX(a, b) a
typedef struct {
  int (*call)(void);
} table;
struct other *find(int);
/* Counts. */
static char *
name(void)
{
  int local;
}
)",
                R"(
macro MAX 1,1,1-1: #define MAX(a, b) a
type table 2,2,2-4: typedef struct {
variable table.call 3,3,3-3: int (*call)(void)
function find 5,5,5-5: struct other *find(int)
function name 6,7,7-11: static char * name(void)
)");
}

// Damaged copies of `text` must be safe too.
std::string PrintedOutline(std::string_view path, std::string_view text) {
  for (size_t size = 0; size < text.size(); ++size) {
    const std::string cut(text.substr(0, size));
    ExpectWithin(Outline(LanguageOf(path), cut).value(), cut);
  }
  std::string printed = "\n";
  Print(Outline(LanguageOf(path), text).value(), printed);
  return printed;
}

TEST(Outline, LooksPastTheMacrosInACDeclaration) {
  EXPECT_EQ(PrintedOutline("a.c", R"(
__BEGIN_DECLS

/* Allocates. */
static __always_inline __alloc_size(1) void *take(size_t size) { return 0; }
void *__take(size_t size) __assume_aligned __alloc_size(1);
/* Prints. */
__printf(1, 2)
asmlinkage int say(const char __user *format, ...) __releases(lock) {}
struct page *__init first(void) {}
int limit __read_mostly = 1;
struct inode { void __iomem *base; } __randomize_layout;
typedef struct pair { int a; } __packed pair_t;
typedef struct { int b; } __id_t;
struct one { int c; } only __aligned(8);
)"),
            R"(
function take 3,4,4-4: static __always_inline __alloc_size(1) void *take(size_t size)
function __take 5,5,5-5: void *__take(size_t size) __assume_aligned __alloc_size(1)
function say 6,7,7-8: __printf(1, 2) asmlinkage int say(const char __user *format, ...)
function first 9,9,9-9: struct page *__init first(void)
variable limit 10,10,10-10: int limit __read_mostly = 1
class inode 11,11,11-11: struct inode
variable inode.base 11,11,11-11: void __iomem *base
type pair_t 12,12,12-12: typedef struct pair { int a; } __packed pair_t
class pair 12,12,12-12: struct pair
variable pair.a 12,12,12-12: int a
type __id_t 13,13,13-13: typedef struct { int b; } __id_t
variable __id_t.b 13,13,13-13: int b
variable only 14,14,14-14: struct one { int c; } only __aligned(8)
class one 14,14,14-14: struct one
variable one.c 14,14,14-14: int c
)");
}

TEST(Outline, LooksPastTheMacrosInACppDeclaration) {
  EXPECT_EQ(PrintedOutline("a.cpp", R"(
class LIB_API Widget final : public Base {
  Q_OBJECT

 public:
  NODISCARD std::vector<int> sizes() const LOCKS_EXCLUDED(mutex_) { return {}; }
  alignas(8) int count_ GUARDED_BY(mutex_);
};
)"),
            R"(
class Widget 1,1,1-7: class LIB_API Widget final : public Base
method Widget.sizes 5,5,5-5: NODISCARD std::vector<int> sizes() const
variable Widget.count_ 6,6,6-6: alignas(8) int count_ GUARDED_BY(mutex_)
)");
}

TEST(Outline, Cpp) {
  ExpectOutline("a.cpp", R"(
namespace a {
// A box.
template <class T>
class Box {
 public:
  ~Box();
  operator bool() const { return true; }
};
template <class T>
T& Box<T>::operator[](int i) { Lock lock(mutex); }
namespace {
using Id = int;
}
}
)",
                R"(
module a 1,1,1-14: namespace a
class a.Box 2,3,4-8: class Box
method a.Box.~Box 6,6,6-6: ~Box()
method a.Box.operator bool 7,7,7-7: operator bool() const
method a.Box.operator[] 9,9,10-10: T& Box<T>::operator[](int i)
module a. 11,11,11-13: namespace
type a.Id 12,12,12-12: using Id = int
)");
}

TEST(Outline, Go) {
  ExpectOutline("a.go", R"(
package p
// Stack is one.
type Stack[T any] struct {
	items []T
}
const (
	// A is first.
	A = 1
)
func (s *Stack[T]) Push(x T) { var local int }
type Sizer interface{ Size() int }
)",
                R"(
class Stack 2,3,3-5: type Stack[T any] struct {
variable Stack.items 4,4,4-4: items []T
variable A 7,8,8-8: A = 1
method Stack.Push 10,10,10-10: func (s *Stack[T]) Push(x T)
interface Sizer 11,11,11-11: type Sizer interface{ Size() int }
method Sizer.Size 11,11,11-11: Size() int
)");
}

TEST(Outline, Rust) {
  ExpectOutline("a.rs", R"(
// Stands apart.

/// A point.
#[derive(Debug)]
pub struct P<T>(T);
mod m {
    impl<T> Show for P<T> {
        #[inline]
        fn show(&self) {}
    }
}
macro_rules! twice { () => {} }
)",
                R"(
class P 3,4,5-5: pub struct P<T>
module m 6,6,6-11: mod m
implementation m.P 7,7,7-10: impl<T> Show for P<T>
method m.P.show 8,8,9-9: fn show(&self)
macro twice 12,12,12-12: macro_rules! twice { () => {} }
)");
}

TEST(Outline, Java) {
  ExpectOutline("A.java", R"(
public class A {
  private int n = 1;
  /** Text. */
  @Override
  public String toString() { int local; }
  record R(int x) {}
}
)",
                R"(
class A 1,1,1-7: public class A
variable A.n 2,2,2-2: private int n = 1
method A.toString 3,4,5-5: public String toString()
class A.R 6,6,6-6: record R(int x)
)");
}

TEST(Outline, CSharp) {
  ExpectOutline("A.cs", R"(
namespace Shop;
class A {
  int n;
  public int Size { get; }
  /// <summary/>
  [Fact]
  void Run() { var local = 1; }
}
)",
                R"(
module Shop 1,1,1-1: namespace Shop
class Shop.A 2,2,2-8: class A
variable Shop.A.n 3,3,3-3: int n
variable Shop.A.Size 4,4,4-4: public int Size { get; }
method Shop.A.Run 5,6,7-7: void Run()
)");
}

TEST(Outline, Ruby) {
  ExpectOutline("a.rb", R"(
module Shop
  # A cart.
  class Web::Cart < Base
    LIMIT = 3
    def self.make(x)
      local = 1
    end
    def empty?
      true
    end
  end
end
)",
                R"(
module Shop 1,1,1-12: module Shop
class Shop.Web.Cart 2,3,3-11: class Web::Cart < Base
variable Shop.Web.Cart.LIMIT 4,4,4-4: LIMIT = 3
method Shop.Web.Cart.make 5,5,5-7: def self.make(x)
method Shop.Web.Cart.empty? 8,8,8-10: def empty?
)");
}

TEST(Outline, Bash) {
  ExpectOutline("a.sh", R"(
export ROOT=/
# Stops.
fail() {
  local code=2
}
X=1 run
)",
                R"(
variable ROOT 1,1,1-1: export ROOT=/
function fail 2,3,3-5: fail()
)");
}

TEST(Outline, GivesTheBytesOfCodeAndDocs) {
  const std::string_view python = "# é\ndef f():\n    'Doc.'\n";
  const Definition f = Outline(LanguageOf("a.py"), python)->at(0);
  EXPECT_EQ(f.code.In(python), "def f():\n    'Doc.'");
  EXPECT_EQ(f.doc.In(python), "'Doc.'");
  EXPECT_TRUE(f.has_body);

  const std::string_view c = "// One.\n// Two.\nint g(void);";
  const Definition g = Outline(LanguageOf("a.c"), c)->at(0);
  EXPECT_EQ(g.doc.In(c), "// One.\n// Two.");
  EXPECT_EQ(g.whole.In(c), c);
  EXPECT_FALSE(g.has_body);
}

TEST(SyntaxErrors, SayWhatAndWhere) {
  const auto errors = [](std::string_view text) {
    std::string printed;
    const std::vector<SyntaxError> found = SyntaxErrors(LanguageOf("a.c"), text).value();
    for (const SyntaxError& e : found)
      printed += fmt::format("{}: {}", e.extent.begin_line, e.message);
    return printed;
  };
  EXPECT_EQ(errors("int a;\nint f() { return 1 }\n"), "1: missing ';'");
  EXPECT_EQ(errors("int a;\n\n}\n"), "2: unexpected '}'");
}

std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  while (times--) all += text;
  return all;
}

TEST(Bounds, GivesUpPastTheSizeOrTheTime) {
  const Language& python = LanguageOf("a.py");
  const std::string text = Repeated("x = 1\n", 5000);
  EXPECT_EQ(Outline(python, text).value().size(), 5000);
  EXPECT_FALSE(Outline(python, text, {.max_bytes = text.size() - 1}));
  EXPECT_FALSE(SyntaxErrors(python, text, {.max_time = {}}));
}

TEST(Bounds, DeepTextNeedsNoDeepStack) {
  const ParseLimits patient = {.max_time = std::chrono::minutes(1)};
  const std::string text = Repeated("function f() {", 50000) + "@" + Repeated("}", 50000);
  EXPECT_EQ(SyntaxErrors(LanguageOf("a.js"), text, patient).value().size(), 1);
  const std::vector<Definition> outline = Outline(LanguageOf("a.js"), text, patient).value();
  size_t depth = 0;
  for (const auto* level = &outline; !level->empty(); level = &level->front().children) ++depth;
  EXPECT_EQ(depth, kMaxOutlineDepth);
}

}  // namespace
}  // namespace caret
