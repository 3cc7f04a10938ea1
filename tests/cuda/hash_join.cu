// Linked lists built on the host and followed on the device, and a table filled with atomicCAS.
#include <algorithm>
#include <cstdio>
#include <map>
#include <vector>

using std::vector;

struct Entry {
    unsigned key;
    int weight;
    Entry *next;
};

struct Slot { unsigned key; int total, lastRow; };

namespace {
constexpr unsigned BUCKETS = 37, SLOTS = 512, EMPTY = 0xffffffffu;
__host__ __device__ unsigned mix(unsigned k) { k *= 2654435761u; return k ^ (k >> 15); }

__device__ const Entry *lookup(Entry *const *heads, unsigned key) {
    const Entry *e = heads[mix(key) % BUCKETS];
    while (e && e->key != key) e = e->next;
    return e;
}

__device__ Slot &claim(Slot *table, unsigned key) {
    for (unsigned s = mix(key);; s++) {
        Slot &slot = table[s & (SLOTS - 1)];
        const unsigned old = atomicCAS(&slot.key, EMPTY, key);
        if (old == EMPTY || old == key) return slot;
    }
}

__global__ void clear(Slot *table) { table[threadIdx.x] = Slot{EMPTY, 0, -1}; }

__global__ void join(Entry **heads, const unsigned *keys, int n, Slot *table, int *link) {
    const int row = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    if (row >= n) return;
    if (const Entry *e = lookup(heads, keys[row])) {
        Slot &slot = claim(table, e->key);
        atomicAdd(&slot.total, e->weight);
        link[row] = atomicExch(&slot.lastRow, row);  // chains the rows that share a key
    }
}
}  // namespace

template <class T> T *toDevice(const vector<T> &v, T *p = nullptr) {
    if (!p) cudaMalloc(&p, v.size() * sizeof(T));
    cudaMemcpy(p, v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice);
    return p;
}

int main() {
    const int entries = 300, rows = 4000;
    vector<Entry> pool(entries);
    vector<Entry *> heads(BUCKETS, nullptr);
    Entry *dPool = toDevice(pool);
    for (int i = 0; i < entries; i++) {
        Entry *&head = heads[mix(3 * i) % BUCKETS];
        pool[i] = {3u * i, i % 11 + 1, head};
        head = dPool + i;  // links hold device addresses
    }
    toDevice(pool, dPool);

    vector<unsigned> keys(rows);
    std::map<unsigned, int> want, got;
    for (int r = 0; r < rows; r++) {
        const unsigned k = keys[r] = mix(r) % 1000;
        if (k % 3 == 0 && k / 3 < entries) want[k] += pool[k / 3].weight;
    }
    vector<Slot> table(SLOTS);
    vector<int> link(rows, -1);
    Entry **dHeads = toDevice(heads);
    unsigned *dKeys = toDevice(keys);
    Slot *dTable = toDevice(table);
    int *dLink = toDevice(link);
    clear<<<1, SLOTS>>>(dTable);
    join<<<dim3(8, 4), 128>>>(dHeads, dKeys, rows, dTable, dLink);
    cudaMemcpy(table.data(), dTable, SLOTS * sizeof(Slot), cudaMemcpyDeviceToHost);
    cudaMemcpy(link.data(), dLink, rows * sizeof(int), cudaMemcpyDeviceToHost);
    for (void *p : vector<void *>{dPool, dHeads, dKeys, dTable, dLink}) cudaFree(p);

    bool good = true;
    int matched = 0, weight = 0;
    for (const Slot &s : table) {
        if (s.key == EMPTY) continue;
        got[s.key] = s.total;
        weight += s.total;
        int length = 0;
        for (int r = s.lastRow; r >= 0 && length <= rows; r = link[r], length++)
            good &= keys[r] == s.key;
        good &= length == std::count(keys.begin(), keys.end(), s.key);
        matched += length;
    }
    good &= got == want;
    printf("%zu groups, %d rows, weight %d\n", got.size(), matched, weight);
    puts(good ? "ok" : "WRONG");
    return good ? 0 : 1;
}
