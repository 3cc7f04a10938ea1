/* The user's cache, in the same folder as runtime/cache.py has it. A failure only costs a rebuild.

   An entry goes into one of a fixed number of files, which bounds their size with no clean-up. */
#include "internal.h"

#include "system.h"

enum { SLOTS = 256, MOST_BYTES = 1 << 20 };

typedef struct {
    uint64_t key, checksum, size;
} entry_head;

/* FNV-1a. */
uint64_t oclc_hash(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    return hash;
}

void oclc_cache_path(const char *shelf, const char *name, oclc_path path)
{
    const char *own = getenv("OPENCLC_CACHE_DIR"), *shared = getenv("XDG_CACHE_HOME");
    const char *home = getenv(OCLC_HOME_VARIABLE), *root = home ? home : OCLC_NOWHERE,
               *below = OCLC_CACHE_IN_HOME;
    if (shared && *shared) root = shared, below = "/openclc";
    if (own && *own) root = own, below = "";
    snprintf(path, sizeof(oclc_path), "%s%s/%s/%s", root, below, shelf, name);
}

void oclc_make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void find_slot(uint64_t key, const char *suffix, oclc_path path)
{
    char name[32];
    snprintf(name, sizeof name, "%u%s", (unsigned)((key >> 32) % SLOTS), suffix);
    oclc_cache_path("native", name, path);
}

char *oclc_cache_read(uint64_t key, size_t *size)
{
    oclc_path path;
    entry_head head;
    char *data = NULL;
    FILE *file;
    find_slot(key, "", path);
    if (!(file = fopen(path, "rb"))) return NULL;
    if (fread(&head, sizeof head, 1, file) && head.key == key && head.size <= MOST_BYTES) {
        data = (char *)oclc_grow(NULL, 0, (*size = head.size) + 1);
        if (!fread(data, *size, 1, file) || oclc_hash(key, data, *size) != head.checksum) {
            free(data);
            data = NULL;
        }
    }
    fclose(file);
    return data;
}

void oclc_cache_write(uint64_t key, const char *data, size_t size)
{
    entry_head head = { key, oclc_hash(key, data, size), size };
    oclc_path path, draft;
    int file, is_whole;
    find_slot(key, "", path);
    find_slot(key, ".XXXXXX", draft);
    oclc_make_folders(path);
    if (size > MOST_BYTES || (file = mkstemp(draft)) < 0) return;
    is_whole = write(file, &head, sizeof head) == sizeof head
               && write(file, data, size) == (ssize_t)size;
    if (close(file) || !is_whole || rename(draft, path)) unlink(draft);
}
