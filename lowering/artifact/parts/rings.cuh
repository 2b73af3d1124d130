// A bounded queue from one engine of a site to another. Every thread of both makes every call.
template <unsigned Index, class Item, unsigned Slots>
class Ring {
  static_assert((Slots & (Slots - 1)) == 0, "turns must keep their slot when they wrap around");

 public:
  __device__ void open(unsigned putting_threads, unsigned taking_threads) {
    for (unsigned slot = 0; slot < Slots; ++slot) {
      __mbarrier_init(&filled_[slot], putting_threads);
      __mbarrier_init(&emptied_[slot], taking_threads);
    }
  }

  // A new barrier counts as having finished an odd phase, so the first lap finds every slot free.
  __device__ Item& begin_put(Engine& engine) {
    return await(engine, emptied_, !is_odd_lap(engine), 2 * Index);
  }
  __device__ void end_put(Engine& engine) {
    __mbarrier_arrive(&filled_[engine.turns[Index]++ % Slots]);
  }

  __device__ const Item& begin_take(Engine& engine) {
    return await(engine, filled_, is_odd_lap(engine), 2 * Index + 1);
  }
  __device__ void end_take(Engine& engine) {
    __mbarrier_arrive(&emptied_[engine.turns[Index]++ % Slots]);
  }

 private:
  static __device__ bool is_odd_lap(const Engine& engine) {
    return engine.turns[Index] / Slots % 2 != 0;
  }

  // A ring also runs dry behind a stalled semaphore. It waits longer, so that the cause is named.
  __device__ Item& await(Engine& engine, __mbarrier_t* barriers, bool parity, unsigned wait) {
    constexpr unsigned kNapNanoseconds = 100000;
    const unsigned slot = engine.turns[Index] % Slots;
    wait_until(engine, wait, 2 * kWaitSeconds, [=] {
      return __mbarrier_try_wait_parity(&barriers[slot], parity, kNapNanoseconds);
    });
    return items_[slot];
  }

  Item items_[Slots];
  __mbarrier_t filled_[Slots];
  __mbarrier_t emptied_[Slots];
};

// A stretch of the inner axis, for one tile. The padding spreads a column over the banks.
struct alignas(16) Slab {
  float a[kSlabDepth][kMostTileRows + kSlabPadding];
  float b[kSlabDepth][kMostTileColumns + kSlabPadding];
};

struct alignas(16) Tile {
  float c[kMostTileRows][kMostTileColumns];
};

struct Rings {
  Ring<0, Slab, kOperandSlots> operands;  // From the load engine to the compute engine.
  Ring<1, Tile, kResultSlots> results;    // From there to the store engine.
};
static_assert(sizeof(Rings) == kSharedBytes, "the budget must cover the rings");

__device__ inline Rings& rings() { return *reinterpret_cast<Rings*>(shared_memory()); }
