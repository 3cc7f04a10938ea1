/* Refuses a launch that must go past an argument, and reads what kernels leave in a mailbox. */
#include "internal.h"

enum { UNCHECKED_COUNT = 32 };

/* As in emit/libraries/faults.cl.in. */
typedef struct {
    uint32_t site, array;
    unsigned long long work_item[3];
    long long index, length;
    uint32_t unchecked[UNCHECKED_COUNT];
} fault_record;

typedef struct mailbox {
    oclc_storage storage;
    oclc_device_info *device;
    oclcStream stream;
    int is_spare, is_unread; /* A spare one's stream was destroyed. */
    struct mailbox *next;
} mailbox;

typedef struct sender {
    const oclc_kernel *kernel;
    int has_warned;
    struct sender *next;
} sender;

static mailbox *mailboxes;
static sender *senders;

#define BEYOND "%s[%lld], and %s has %lld element%s"
#define BEYOND_OF(name, index, length) name, index, name, length, (length) == 1 ? "" : "s"

static int refuse(const oclc_demand *demand, long long byte, oclc_launch_facts *facts)
{
    const oclc_param *param = &facts->params[demand->position];
    long long unit = param->size ? param->size : 1;
    long long index = (byte < 0 ? byte - (unit - 1) : byte) / unit;
    long long length = oclc_bytes_after(demand->position, facts) / unit;
    return oclc_error_as(OCLC_DEVICE_FAULT, "%s:%d would access " BEYOND, demand->file,
                         demand->line, BEYOND_OF(param->name, index, length));
}

static int has_new_inputs(const oclc_kernel *kernel, oclc_launch_facts *facts)
{
    int is_new = 0;
    for (oclc_input *each = kernel->demand_inputs; *each->step != OCLC_RESULT; each++) {
        long long value = oclc_argument(each->step, facts);
        is_new |= value != each->last_value;
        each->last_value = value;
    }
    return is_new;
}

static int must_happen(const oclc_demand *demand, oclc_launch_facts *facts)
{
    const long long *byte = demand->byte, *condition = demand->condition;
    facts->overflowed = 0;
    oclc_evaluate(&byte, facts);
    return oclc_evaluate(&condition, facts) && !facts->overflowed;
}

static void evaluate_demands(const oclc_kernel *kernel, oclc_launch_facts *facts)
{
    for (oclc_demand *each = kernel->demands; each->byte; each++) {
        const long long *steps = each->byte;
        int is_repeated = each > kernel->demands && each[-1].byte == steps;
        each->last_byte = is_repeated ? each[-1].last_byte : oclc_evaluate(&steps, facts);
        each->is_ruled_out = 0;
    }
}

int oclc_check_demands(const oclc_kernel *kernel, oclc_launch_facts *facts, int has_new_shape)
{
    if (has_new_inputs(kernel, facts) || has_new_shape) evaluate_demands(kernel, facts);
    for (oclc_demand *each = kernel->demands; each->byte; each++) {
        if (each->is_ruled_out
            || (each->last_byte >= -(long long)facts->places[each->position].offset
                && each->last_byte < oclc_bytes_after(each->position, facts)))
            continue;
        if (must_happen(each, facts)) return refuse(each, each->last_byte, facts);
        each->is_ruled_out = 1;
    }
    return 0;
}

void oclc_note_sender(const oclc_kernel *kernel)
{
    const char *wish = getenv("OPENCLC_CHECK");
    sender added = { kernel, 0, senders };
    int misses_check
        = !kernel->is_checked && wish && *wish && strcmp(wish, "0") && strcmp(wish, "races");
    if (!kernel->site_count && !misses_check) return;
    for (const sender *each = senders; each; each = each->next)
        if (each->kernel == kernel) return;
    senders = (sender *)oclc_grow(NULL, 0, sizeof added);
    *senders = added;
    if (misses_check)
        fprintf(stderr, "openclc: warning: kernel %s: it is not checked; compile it with --check\n",
                kernel->name);
}

int oclc_locate_mailbox(oclcStream stream, oclc_place *place)
{
    mailbox *found = NULL;
    for (mailbox *each = mailboxes; each; each = each->next)
        if (each->device == oclc_device
            && (each->is_spare ? !found && !each->is_unread : each->stream == stream))
            found = each;
    if (!found) {
        found = (mailbox *)oclc_grow(NULL, 0, sizeof *found);
        found->storage.size = sizeof(fault_record);
        found->device = oclc_device;
        found->next = mailboxes;
        mailboxes = found;
    }
    if (oclc_locate_storage(&found->storage, place)) return 1;
    found->stream = stream;
    found->is_spare = 0;
    found->is_unread = 1;
    return 0;
}

void oclc_release_mailbox(oclcStream stream)
{
    for (mailbox *each = mailboxes; each; each = each->next)
        if (each->stream == stream) {
            each->stream = NULL;
            each->is_spare = 1;
        }
}

static sender *sender_of(uint32_t number, const oclc_site **site)
{
    sender *each = senders;
    while (each && number - each->kernel->first_site >= each->kernel->site_count) each = each->next;
    if (each) *site = &each->kernel->sites[number - each->kernel->first_site];
    return each;
}

static void warn_of_unchecked(uint32_t number)
{
    const oclc_site *site;
    sender *from = number ? sender_of(number, &site) : NULL;
    if (from && !from->has_warned)
        fprintf(stderr, "%s:%d: warning: kernel %s: %s\n", site->file, site->line,
                from->kernel->name, site->text);
    if (from) from->has_warned = 1;
}

static int raise_fault(const fault_record *record)
{
    const oclc_site *site, *array;
    const unsigned long long *item = record->work_item;
    const sender *from = sender_of(record->site, &site);
    char access[1024] = "";
    if (!from) return oclc_error_as(OCLC_DEVICE_FAULT, "a stray write has reached the mailbox");
    if (record->array && sender_of(record->array, &array))
        snprintf(access, sizeof access, " " BEYOND,
                 BEYOND_OF(array->text, record->index, record->length));
    oclc_blame(site->file, site->line, from->kernel->name);
    return oclc_error_as(strncmp(site->text, "assertion", 9) ? OCLC_DEVICE_FAULT : OCLC_ASSERTION,
                         "work-item (%llu, %llu, %llu): %s%s", item[0], item[1], item[2],
                         site->text, access);
}

static int read_mailbox(mailbox *self)
{
    static const fault_record empty;
    const oclc_backend *backend = oclc_device->backend;
    void *queue = oclc_own_queue(self->stream);
    fault_record record;
    oclc_place place;
    oclc_rows to = { NULL, (uintptr_t)&record, 0 }, from = { NULL, 0, 0 };
    self->is_unread = 0;
    if (oclc_locate_storage(&self->storage, &place)) return 1;
    from.handle = place.handle;
    if (backend->copy(queue, to, from, sizeof record, 1) || backend->finish(queue)) return 1;
    if (!memcmp(&record, &empty, sizeof record)) return 0;
    if (backend->fill(queue, &place, 0, sizeof record) || backend->finish(queue)) return 1;
    for (int i = 0; i < UNCHECKED_COUNT; i++) warn_of_unchecked(record.unchecked[i]);
    return record.site && raise_fault(&record);
}

int oclc_read_mailboxes(oclcStream stream)
{
    for (mailbox *each = mailboxes; each; each = each->next)
        if (each->is_unread && each->device == oclc_device && (!stream || each->stream == stream)
            && read_mailbox(each))
            return 1;
    return 0;
}
