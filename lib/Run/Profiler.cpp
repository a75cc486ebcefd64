//===- Profiler.cpp - Sample other processes ------------------------------===//
//
// The events are opened on this thread, disabled. A child inherits them, and
// its exec enables them. The kernel maps an inherited event only if it is bound
// to one processor, so each has its own buffer, and the records of all are put
// in order of time. Their layouts are in perf_event_open(2).
//
//===----------------------------------------------------------------------===//

#include "Poset/Run/Profiler.h"
#include "Poset/Support/Descriptor.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include <cstring>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

using namespace llvm;
using namespace poset;

namespace {
struct SampleRecord {
  perf_event_header Header;
  uint64_t Address;
  uint32_t Process, Thread;
};

/// The file's path follows.
struct MmapRecord {
  perf_event_header Header;
  uint32_t Process, Thread;
  uint64_t Address, Size, Offset;
};

/// The record of an exec also starts with the process.
struct ForkRecord {
  perf_event_header Header;
  uint32_t Process, Parent;
};
} // namespace

template <typename T> static T readAs(StringRef Bytes) {
  T Value{};
  std::memcpy(&Value, Bytes.begin(), std::min(sizeof(T), Bytes.size()));
  return Value;
}

/// One event's buffer: a page of control, and then the records.
class Profiler::Ring {
public:
  Ring(Descriptor Event, void *Memory, size_t Bytes)
      : Event(std::move(Event)),
        Control(static_cast<perf_event_mmap_page *>(Memory)), Bytes(Bytes) {}
  Ring(const Ring &) = delete;
  Ring &operator=(const Ring &) = delete;
  ~Ring() { munmap(Control, Bytes); }

  /// The whole records that have come since the last call.
  std::string take() {
    uint64_t Head = __atomic_load_n(&Control->data_head, __ATOMIC_ACQUIRE),
             Count = Head - Control->data_tail;
    StringRef Data(reinterpret_cast<char *>(Control) + Control->data_offset,
                   Control->data_size);
    std::string Records =
        Data.substr(Control->data_tail % Data.size(), Count).str();
    Records += Data.take_front(Count - Records.size());
    __atomic_store_n(&Control->data_tail, Head, __ATOMIC_RELEASE);
    return Records;
  }

private:
  Descriptor Event;
  perf_event_mmap_page *Control;
  size_t Bytes;
};

static Descriptor openClock(int Processor, bool InCycles) {
  constexpr double NanosecondsPerSecond = 1e9, CyclesPerSecond = 3e9;
  perf_event_attr Event{};
  Event.size = sizeof(Event);
  Event.type = InCycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
  Event.config = InCycles ? uint64_t(PERF_COUNT_HW_CPU_CYCLES)
                          : uint64_t(PERF_COUNT_SW_CPU_CLOCK);
  Event.sample_period =
      uint64_t(Profiler::PeriodSeconds *
               (InCycles ? CyclesPerSecond : NanosecondsPerSecond));
  // With these, every record ends with its time.
  Event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  Event.sample_id_all = true;
  // The default clock may differ between processors.
  Event.use_clockid = true;
  Event.clockid = CLOCK_MONOTONIC;
  Event.disabled = Event.inherit = Event.enable_on_exec = true;
  Event.exclude_kernel = Event.exclude_hv = true;
  Event.mmap = Event.task = Event.comm = Event.comm_exec = true;
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &Event, /*pid=*/0, Processor,
              /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC)));
}

static Error withRemedy(StringRef Failure, StringRef Remedy) {
  return createStringError(toString(systemError(Failure)) + "; " + Remedy);
}

Profiler::Profiler(Binaries Wanted) : Wanted(std::move(Wanted)) {}
Profiler::~Profiler() = default;

Expected<std::unique_ptr<Profiler>> Profiler::start(Binaries Wanted) {
  // By default a user may lock 516 KiB for each processor, so this leaves room
  // for other trainings.
  constexpr size_t RecordBytes = 128 << 10;
  size_t Bytes = sys::Process::getPageSizeEstimate() + RecordBytes;
  std::unique_ptr<Profiler> P(new Profiler(std::move(Wanted)));
  auto Processors = seq(0, int(sysconf(_SC_NPROCESSORS_CONF)));
  static const bool InCycles = all_of(Processors, [](int Processor) {
    return bool(openClock(Processor, /*InCycles=*/true));
  });
  for (int Processor : Processors) {
    Descriptor Event = openClock(Processor, InCycles);
    if (!Event)
      return withRemedy("perf_event_open failed",
                        "set kernel.perf_event_paranoid to 2 or less and, in a "
                        "container, allow that system call");
    void *Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                        Event.get(), 0);
    if (Memory == MAP_FAILED)
      return withRemedy("cannot map a buffer for perf_event_open",
                        "raise kernel.perf_event_mlock_kb or 'ulimit -l'");
    P->Rings.push_back(std::make_unique<Ring>(std::move(Event), Memory, Bytes));
  }
  return P;
}

static bool haveSameContents(StringRef A, StringRef B) {
  uint64_t SizeOfA = 0, SizeOfB = 0;
  return !sys::fs::file_size(A, SizeOfA) && !sys::fs::file_size(B, SizeOfB) &&
         SizeOfA == SizeOfB &&
         expectedToOptional(readFile(A)) == expectedToOptional(readFile(B));
}

/// A workload may run a binary through a link, or install a copy first.
const std::string *Profiler::identify(StringRef Path) {
  auto [Known, IsNew] = Identified.try_emplace(Path, nullptr);
  if (IsNew)
    for (const auto &[Library, Original] : Wanted)
      if (haveSameContents(Path, Original))
        Known->second = &Library;
  return Known->second;
}

void Profiler::replay(StringRef Record) {
  auto Header = readAs<perf_event_header>(Record);
  if (Header.type == PERF_RECORD_SAMPLE) {
    auto Sample = readAs<SampleRecord>(Record);
    ++NumSamples;
    for (const Mapping &M : reverse(Mappings[Sample.Process]))
      if (uint64_t Within = Sample.Address - M.Address; Within < M.Size) {
        if (M.Library)
          ++Counts[{*M.Library, M.Offset + Within}];
        break;
      }
  } else if (Header.type == PERF_RECORD_MMAP) {
    auto New = readAs<MmapRecord>(Record);
    const std::string *Library =
        identify(Record.substr(sizeof(New)).split('\0').first);
    std::vector<Mapping> &Own = Mappings[New.Process];
    // Other files matter only where they take a binary's place.
    if (Library || any_of(Own, [&](const Mapping &M) {
          return New.Address < M.Address + M.Size &&
                 M.Address < New.Address + New.Size;
        }))
      Own.push_back({New.Address, New.Size, New.Offset, Library});
  } else if (Header.type == PERF_RECORD_FORK) {
    // For a new thread, the two are the same.
    auto Fork = readAs<ForkRecord>(Record);
    Mappings[Fork.Process] = Mappings[Fork.Parent];
  } else if (Header.type == PERF_RECORD_COMM &&
             (Header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
    Mappings.erase(readAs<ForkRecord>(Record).Process);
  }
}

void Profiler::replayUntil(uint64_t Time) {
  for (auto It = Pending.begin(); It != Pending.end() && It->first <= Time;
       It = Pending.erase(It))
    replay(It->second);
}

void Profiler::drain() {
  // A buffer that is read late may have records newer than some that the others
  // get meanwhile. Only what the last call saw is sure to have no gaps before
  // it.
  uint64_t Settled = Pending.empty() ? 0 : Pending.rbegin()->first;
  for (Ring &R : make_pointee_range(Rings)) {
    std::string Records = R.take();
    for (StringRef Rest = Records; !Rest.empty();) {
      StringRef Record = Rest.take_front(readAs<perf_event_header>(Rest).size);
      Pending.emplace(readAs<uint64_t>(Record.take_back(sizeof(uint64_t))),
                      Record);
      Rest = Rest.drop_front(Record.size());
    }
  }
  replayUntil(Settled);
}

void Profiler::restart() {
  drain();
  replayUntil(UINT64_MAX);
  Counts.clear();
  NumSamples = 0;
}

std::vector<Hit> Profiler::finish() {
  drain();
  Rings.clear();
  replayUntil(UINT64_MAX);
  std::vector<Hit> Hits;
  Hits.reserve(Counts.size());
  for (const auto &[Place, Count] : Counts)
    Hits.push_back({Place.first, Place.second, Count});
  return Hits;
}
