/* Groups of threads within one block, over the barrier and the warp functions. */
#pragma once
#pragma GCC system_header

/* The host sees the names alone, since it has none of the built-ins. */
#ifdef __CUDA__
#define OCLC_DOES(...) { __VA_ARGS__; }
#else
#define OCLC_DOES(...) ;
#endif

namespace cooperative_groups {

__device__ unsigned oclc_rank_in_block()
    OCLC_DOES(return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
__device__ unsigned oclc_block_size() OCLC_DOES(return blockDim.x * blockDim.y * blockDim.z)
__device__ unsigned oclc_lane() OCLC_DOES(return oclc_rank_in_block() % 32)
__device__ unsigned oclc_rank_among(unsigned lanes)
    OCLC_DOES(return __popc(lanes & ((1u << oclc_lane()) - 1)))
/* The lane of that rank, or 32 if there is none. */
__device__ unsigned oclc_lane_among(unsigned lanes, unsigned rank)
    OCLC_DOES(for (; rank && lanes; rank--) lanes &= lanes - 1; return lanes ? __ffs(lanes) - 1 : 32)
__device__ unsigned oclc_tile_lanes(unsigned size)
    OCLC_DOES(return ~0u >> (32 - size) << (oclc_lane() & (32 - size)))

/* A struct is shuffled word by word. */
template <bool> struct oclc_if_struct {};
#define OCLC_SHUFFLE_ANY(name)                                                                     \
    template <class T> __device__ T oclc_##name(unsigned mask, T value, int lane, int width, oclc_if_struct<false>) \
        OCLC_DOES(return __##name##_sync(mask, value, lane, width))                                \
    template <class T> __device__ T oclc_##name(unsigned mask, T value, int lane, int width, oclc_if_struct<true>) \
        OCLC_DOES(int words[(sizeof value + 3) / 4] = {};                                          \
                  memcpy(words, &value, sizeof value);                                             \
                  for (int &word : words) word = __##name##_sync(mask, word, lane, width);         \
                  memcpy(&value, words, sizeof value);                                             \
                  return value)
OCLC_SHUFFLE_ANY(shfl) OCLC_SHUFFLE_ANY(shfl_xor) OCLC_SHUFFLE_ANY(shfl_up) OCLC_SHUFFLE_ANY(shfl_down)

/* A block, or some lanes of a warp. */
struct thread_group {
    unsigned oclc_lanes; /* None for a block. */

    __device__ unsigned size() const OCLC_DOES(return oclc_lanes ? __popc(oclc_lanes) : oclc_block_size())
    __device__ unsigned num_threads() const OCLC_DOES(return size())
    __device__ unsigned thread_rank() const
        OCLC_DOES(return oclc_lanes ? oclc_rank_among(oclc_lanes) : oclc_rank_in_block())
    __device__ void sync() const OCLC_DOES(if (oclc_lanes) __syncwarp(oclc_lanes); else __syncthreads())
};

struct thread_block {
    static __device__ unsigned size() OCLC_DOES(return oclc_block_size())
    static __device__ unsigned num_threads() OCLC_DOES(return oclc_block_size())
    static __device__ unsigned thread_rank() OCLC_DOES(return oclc_rank_in_block())
    static __device__ dim3 thread_index() OCLC_DOES(return threadIdx)
    static __device__ dim3 group_index() OCLC_DOES(return blockIdx)
    static __device__ dim3 group_dim() OCLC_DOES(return blockDim)
    static __device__ dim3 dim_threads() OCLC_DOES(return blockDim)
    static __device__ void sync() OCLC_DOES(__syncthreads())
    __device__ operator thread_group() const OCLC_DOES(return thread_group{ 0 })
};

struct grid_group {
    static __device__ bool is_valid() OCLC_DOES(return false)
    static __device__ dim3 block_index() OCLC_DOES(return blockIdx)
    static __device__ dim3 group_dim() OCLC_DOES(return gridDim)
    static __device__ dim3 dim_blocks() OCLC_DOES(return gridDim)
    static __device__ unsigned long long num_blocks() OCLC_DOES(return 1ull * gridDim.x * gridDim.y * gridDim.z)
    static __device__ unsigned long long block_rank()
        OCLC_DOES(return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x)
    static __device__ unsigned long long size() OCLC_DOES(return num_blocks() * oclc_block_size())
    static __device__ unsigned long long num_threads() OCLC_DOES(return size())
    static __device__ unsigned long long thread_rank()
        OCLC_DOES(return block_rank() * oclc_block_size() + oclc_rank_in_block())
#ifdef __CUDA__
    static __device__ void sync() __attribute__((unavailable("a barrier for the whole grid is not supported")));
#endif
};

/* What any lanes of a warp can do together. `oclc_packed` has one bit for each member. */
#define OCLC_WITHIN_A_WARP(lanes)                                                                  \
    unsigned oclc_number, oclc_count; /* Of the groups that its parent was cut into. */            \
    __device__ unsigned meta_group_rank() const OCLC_DOES(return oclc_number)                      \
    __device__ unsigned meta_group_size() const OCLC_DOES(return oclc_count)                       \
    __device__ unsigned oclc_mask() const OCLC_DOES(return lanes)                                  \
    __device__ void sync() const OCLC_DOES(__syncwarp(lanes))                                      \
    __device__ int any(int vote) const OCLC_DOES(return __any_sync(lanes, vote))                   \
    __device__ int all(int vote) const OCLC_DOES(return __all_sync(lanes, vote))                   \
    __device__ unsigned ballot(int vote) const OCLC_DOES(return oclc_packed(__ballot_sync(lanes, vote))) \
    template <class T> __device__ unsigned match_any(T value) const                                \
        OCLC_DOES(return oclc_packed(__match_any_sync(lanes, value)))                              \
    __device__ operator thread_group() const OCLC_DOES(return thread_group{ lanes })

struct coalesced_group {
    unsigned oclc_lanes;
    OCLC_WITHIN_A_WARP(oclc_lanes)

    __device__ unsigned size() const OCLC_DOES(return __popc(oclc_lanes))
    __device__ unsigned num_threads() const OCLC_DOES(return size())
    __device__ unsigned thread_rank() const OCLC_DOES(return oclc_rank_among(oclc_lanes))
    template <class T> __device__ T shfl(T value, unsigned rank) const OCLC_DOES(
        unsigned lane = oclc_lane_among(oclc_lanes, rank);
        return oclc_shfl(oclc_lanes, value, lane < 32 ? lane : oclc_lane(), 32, oclc_if_struct<__is_class(T)>()))
    template <class T> __device__ T shfl_up(T value, unsigned by) const OCLC_DOES(return shfl(value, thread_rank() - by))
    template <class T> __device__ T shfl_down(T value, unsigned by) const OCLC_DOES(return shfl(value, thread_rank() + by))
    __device__ unsigned oclc_packed(unsigned bits) const OCLC_DOES(
        unsigned packed = 0;
        for (unsigned left = oclc_lanes, bit = 1; left; left &= left - 1, bit *= 2)
            if (bits & left & -left) packed |= bit;
        return packed)
};

template <unsigned Size, class Parent = void> struct thread_block_tile {
    OCLC_WITHIN_A_WARP(oclc_tile_lanes(Size))

    __device__ thread_block_tile(unsigned number, unsigned count) OCLC_DOES(oclc_number = number, oclc_count = count)
    template <class Other> __device__ thread_block_tile(const thread_block_tile<Size, Other> &tile)
        OCLC_DOES(oclc_number = tile.oclc_number, oclc_count = tile.oclc_count)
    static constexpr __device__ unsigned size() { return Size; }
    static constexpr __device__ unsigned num_threads() { return Size; }
    static __device__ unsigned thread_rank() OCLC_DOES(return oclc_rank_in_block() % Size)
#define OCLC_TILE_SHUFFLE(name, Lane)                                                              \
    template <class T> __device__ T name(T value, Lane lane) const                                 \
        OCLC_DOES(return oclc_##name(oclc_mask(), value, lane, Size, oclc_if_struct<__is_class(T)>()))
    OCLC_TILE_SHUFFLE(shfl, int) OCLC_TILE_SHUFFLE(shfl_xor, int)
    OCLC_TILE_SHUFFLE(shfl_up, unsigned) OCLC_TILE_SHUFFLE(shfl_down, unsigned)
    __device__ unsigned oclc_packed(unsigned bits) const
        OCLC_DOES(return (bits & oclc_mask()) >> (oclc_lane() & (32 - Size)))
};

__device__ thread_block this_thread_block() OCLC_DOES(return thread_block())
__device__ grid_group this_grid() OCLC_DOES(return grid_group())
__device__ thread_block_tile<1> this_thread() OCLC_DOES(return thread_block_tile<1>(0, 1))
__device__ coalesced_group coalesced_threads() OCLC_DOES(return coalesced_group{ __activemask(), 0, 1 })

template <unsigned Size, class Parent> __device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
    OCLC_DOES(static_assert(Size && 32 % Size == 0, "a tile other than 1, 2, 4, 8, 16 or 32 threads is not supported");
              return thread_block_tile<Size, Parent>(parent.thread_rank() / Size, (parent.size() + Size - 1) / Size))

__device__ thread_group tiled_partition(const thread_group &parent, unsigned size)
    OCLC_DOES(return thread_group{ oclc_tile_lanes(size) })

__device__ coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) OCLC_DOES(
    unsigned number = parent.thread_rank() / size;
    unsigned long long first = 1ull << oclc_lane_among(parent.oclc_lanes, number * size);
    unsigned long long end = 1ull << oclc_lane_among(parent.oclc_lanes, (number + 1) * size);
    return coalesced_group{ parent.oclc_lanes & (unsigned)(end - first), number, (parent.size() + size - 1) / size })

template <class Group> __device__ coalesced_group binary_partition(const Group &parent, bool side) OCLC_DOES(
    unsigned on = __ballot_sync(parent.oclc_mask(), side), off = __ballot_sync(parent.oclc_mask(), !side);
    return coalesced_group{ side ? on : off, side, 2 })

template <class Group, class Label> __device__ coalesced_group labeled_partition(const Group &parent, Label label) OCLC_DOES(
    unsigned lanes = __match_any_sync(parent.oclc_mask(), label), first = __ffs(lanes) - 1;
    unsigned firsts = __ballot_sync(parent.oclc_mask(), first == oclc_lane());
    return coalesced_group{ lanes, (unsigned)__popc(firsts & ((1u << first) - 1)), (unsigned)__popc(firsts) })

template <class Group> __device__ void sync(const Group &group) OCLC_DOES(group.sync())
template <class Group> __device__ void synchronize(const Group &group) OCLC_DOES(group.sync())
template <class Group> __device__ auto thread_rank(const Group &group) -> decltype(group.thread_rank())
    OCLC_DOES(return group.thread_rank())
template <class Group> __device__ auto group_size(const Group &group) -> decltype(group.size()) OCLC_DOES(return group.size())

#define OCLC_OPERATION(name, result)                                                               \
    template <class T> struct name { __device__ T operator()(T a, T b) const OCLC_DOES(return result) };
OCLC_OPERATION(plus, a + b) OCLC_OPERATION(less, b < a ? b : a) OCLC_OPERATION(greater, a < b ? b : a)
OCLC_OPERATION(bit_and, a & b) OCLC_OPERATION(bit_or, a | b) OCLC_OPERATION(bit_xor, a ^ b)

template <class Group, class T, class Operation = plus<T>>
__device__ T inclusive_scan(const Group &group, T value, Operation operation = Operation()) OCLC_DOES(
    for (unsigned by = 1; by < group.size(); by *= 2) {
        T earlier = group.shfl_up(value, by);
        if (group.thread_rank() >= by) value = operation(value, earlier);
    }
    return value)

template <class Group, class T, class Operation = plus<T>>
__device__ T exclusive_scan(const Group &group, T value, Operation operation = Operation()) OCLC_DOES(
    T earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
    return group.thread_rank() ? earlier : T())

template <class T, class Operation> __device__ T reduce(const coalesced_group &group, T value, Operation operation)
    OCLC_DOES(return group.shfl(inclusive_scan(group, value, operation), group.size() - 1))

template <unsigned Size, class Parent, class T, class Operation>
__device__ T reduce(const thread_block_tile<Size, Parent> &tile, T value, Operation operation) OCLC_DOES(
    for (int bit = Size / 2; bit; bit /= 2) value = operation(value, tile.shfl_xor(value, bit));
    return value)

}
