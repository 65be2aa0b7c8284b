#include "simulation/stack.hpp"

#include <link.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <new>
#include <span>
#include <string_view>
#include <utility>

// Null unless AddressSanitizer is linked, which must be told of each switch.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace rowcall::simulation {
namespace {

using Blocks = std::vector<std::span<std::byte>>;

/// The thread-local variables of the program, and of the C++ library, which keeps the exceptions
/// that are being handled there.
Blocks find_thread_locals() {
  Blocks found;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* blocks) {
        const std::string_view name = module->dlpi_name;
        if (!name.empty() && name.find("libstdc++") == std::string_view::npos) return 0;
        for (const auto& header : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          if (header.p_type != PT_TLS) continue;
          static_cast<Blocks*>(blocks)->emplace_back(static_cast<std::byte*>(module->dlpi_tls_data),
                                                     header.p_memsz);
        }
        return 0;
      },
      &found);
  return found;
}

const Blocks thread_local_blocks = find_thread_locals();

void save_thread_locals(std::vector<std::byte>& copy) {
  copy.clear();
  for (const auto block : thread_local_blocks) copy.insert(copy.end(), block.begin(), block.end());
}

void restore_thread_locals(std::span<const std::byte> copy) {
  for (const auto block : thread_local_blocks) {
    std::ranges::copy(copy.first(block.size()), block.begin());
    copy = copy.subspan(block.size());
  }
}

const std::vector<std::byte> fresh_thread_locals = [] {
  std::vector<std::byte> copy;
  save_thread_locals(copy);
  return copy;
}();

void (*first_call)() = nullptr;

void announce_arrival() {
  if (&__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

}  // namespace

Stack::Stack() {
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &bottom_, &size_);
  pthread_attr_destroy(&attributes);
}

Stack::Stack(void (*entry)())
    : thread_locals_(fresh_thread_locals), entry_(entry), size_(std::size_t{1} << 20U) {
  bottom_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bottom_ == MAP_FAILED) throw std::bad_alloc();
  constexpr std::size_t guard = 4096;
  mprotect(bottom_, guard, PROT_NONE);
}

void Stack::enter() {
  announce_arrival();
  first_call();
}

// It never returns, so AddressSanitizer would leave its guards on the stack of the caller.
[[gnu::no_sanitize_address, gnu::noinline]] void Stack::begin() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = bottom_, .ss_size = size_};
  makecontext(&context, enter, 0);
  first_call = std::exchange(entry_, nullptr);
  setcontext(&context);
}

// swapcontext would make a system call each time.
void Stack::switch_to(Stack& next) {
  save_thread_locals(thread_locals_);
  restore_thread_locals(next.thread_locals_);
  if (_setjmp(registers_) != 0) {
    announce_arrival();
    return;
  }
  static void* unused_fake_stack = nullptr;
  if (&__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(&unused_fake_stack, next.bottom_, next.size_);
  if (next.entry_ != nullptr) next.begin();
  _longjmp(next.registers_, 1);
}

}  // namespace rowcall::simulation
