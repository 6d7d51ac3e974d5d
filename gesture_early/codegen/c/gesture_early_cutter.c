// A step is emitted when any contact is one step length from its anchor, its position at the previous step.
// The distance is Euclidean, not path length, so a resting contact's jitter does not accumulate.

#include "gesture_early_cutter.h"

#include <math.h>
#include <string.h>

// After its header, a step has a row of x, y, dx, dy and 1 for each contact, and then its duration in ms.
enum { HEADER_SIZE = 6, CONTACT_ROWS = 5, CONTACT_SIZE = 5 };
enum { DURATION = HEADER_SIZE + CONTACT_ROWS * CONTACT_SIZE, STEP_SIZE };
enum { NO_CONTACT = -1 };

static const double MAX_COORDINATE = 1e12;  // keeps squared distances finite
static const double MAX_OFFSET = 1e3;
static const double MAX_TIME_MS = 1e300;  // keeps differences finite
static const double MAX_STEP_DURATION_MS = 1e4;
static const double STEP_DISTANCE = 1 - 1e-7;  // a line of exactly n step lengths gives n steps despite rounding

static double clamp(double value, double low, double high) { return value < low ? low : value > high ? high : value; }
static GePoint subtract(GePoint a, GePoint b) { return (GePoint){a.x - b.x, a.y - b.y}; }
static GePoint multiply(GePoint a, double factor) { return (GePoint){a.x * factor, a.y * factor}; }
static double dot(GePoint a, GePoint b) { return a.x * b.x + a.y * b.y; }
static double length(GePoint a) { return hypot(a.x, a.y); }

static int find_contact(const GeSampler *self, int64_t pointer) {
    for (int i = 0; i < self->contact_count; i++) {
        if (self->contacts[i].pointer == pointer) return i;
    }
    return NO_CONTACT;
}

static void move_to_front(GeSampler *self, int index) {
    const GeContact contact = self->contacts[index];
    memmove(self->contacts + 1, self->contacts, (size_t)index * sizeof contact);
    self->contacts[0] = contact;
}

// Writes a contact's row of a step: its offset from `origin`, its movement since the previous step, and 1.
static void write_contact_row(float *row, const GeContact *contact, GePoint origin, bool is_first) {
    GePoint offset = subtract(contact->position, origin), movement = subtract(contact->position, contact->anchor);
    const double distance = length(offset), movement_length = length(movement);
    if (distance > MAX_OFFSET) offset = multiply(offset, MAX_OFFSET / distance);
    const bool is_jitter = !is_first && !contact->has_moved && movement_length < 0.5;
    if (is_jitter || movement_length > 2) movement = (GePoint){0, 0};  // > 2 only if doubles can't resolve a step
    row[0] = (float)offset.x;
    row[1] = (float)offset.y;
    row[2] = (float)movement.x;
    row[3] = (float)movement.y;
    row[4] = 1;
}

// Builds a step and passes it to the callback. `active_index` is the contact that caused it, or NO_CONTACT.
static void write_step(GeSampler *self, GeStepKind kind, int active_index) {
    const GeContact *first = self->contacts;
    if (active_index > 0) move_to_front(self, active_index);
    if (self->is_reset && self->contact_count) self->origin = first->position;
    float step[STEP_SIZE] = {0};
    step[kind] = 1;
    if (!self->is_reset) step[DURATION] = (float)clamp(self->position_time - self->step_time, 0, MAX_STEP_DURATION_MS);
    self->step_time = self->position_time;
    for (int i = 0; i < self->contact_count; i++) {
        GeContact *contact = &self->contacts[i];
        if (i < CONTACT_ROWS) write_contact_row(step + HEADER_SIZE + i * CONTACT_SIZE, contact, self->origin, i == 0);
        contact->anchor = contact->position;
    }
    if (active_index != NO_CONTACT) {
        self->active_pointer = first->pointer;
        self->is_drawing = first->has_moved || self->contact_count == 1;
        self->origin = first->position;
    }
    self->is_reset = kind >= GE_STEP_CANCEL;
    self->step_count++;
    self->callback(step, self->context);
}

// The fraction, in [0, 1], of the way from position to target at which a contact is one step from its anchor.
static double solve_step_fraction(const GeContact *contact) {
    const GePoint from_anchor = subtract(contact->position, contact->anchor);
    const GePoint to_target = subtract(contact->target, contact->position);
    const double a = dot(to_target, to_target) + 1e-30, b = dot(from_anchor, to_target);
    const double c = dot(from_anchor, from_anchor) - 1;
    return fmin((sqrt(fmax(b * b - a * c, 0)) - b) / a, 1);
}

// Moves every contact linearly to its target, and emits the steps on the way.
static void move_to_targets(GeSampler *self) {
    GeContact *const contacts = self->contacts, *const end = contacts + self->contact_count;
    for (;;) {
        int active_index = NO_CONTACT;
        double fraction = 2;
        for (int i = 0; i < self->contact_count; i++) {
            if (length(subtract(contacts[i].target, contacts[i].anchor)) < STEP_DISTANCE) continue;
            const double contact_fraction = solve_step_fraction(&contacts[i]);
            if (contact_fraction < fraction - 1e-9) {
                active_index = i;
                fraction = contact_fraction;
            }
        }
        if (active_index == NO_CONTACT) break;
        if (self->step_count >= GE_MAX_MOVES_PER_EVENT) {  // a position glitch: skip the remainder
            for (GeContact *contact = contacts; contact < end; contact++) contact->anchor = contact->target;
            break;
        }
        for (GeContact *contact = contacts; contact < end; contact++) {
            const GePoint displacement = multiply(subtract(contact->target, contact->position), fraction);
            contact->position.x += displacement.x;
            contact->position.y += displacement.y;
        }
        self->position_time += fraction * (self->target_time - self->position_time);
        write_step(self, GE_STEP_MOVE, active_index);
    }
    self->position_time = self->target_time;
    for (GeContact *contact = contacts; contact < end; contact++) {
        contact->position = contact->target;
        contact->has_reported = false;
    }
}

// Contacts report separately but move together, so movement waits until all have reported, or one reports twice.
static void update_target(GeSampler *self, int64_t pointer, GePoint point, double t) {
    if (self->contacts[find_contact(self, pointer)].has_reported) move_to_targets(self);
    GeContact *contact = &self->contacts[find_contact(self, pointer)];  // move_to_targets reorders the contacts
    contact->target = point;
    contact->has_reported = true;
    if (length(subtract(point, contact->down_position)) >= 1) contact->has_moved = true;
    self->target_time = t;
    for (int i = 0; i < self->contact_count; i++) {
        if (!self->contacts[i].has_reported) return;
    }
    move_to_targets(self);
}

static void release_contact(GeSampler *self, int64_t pointer, GeStepKind phase) {
    move_to_targets(self);
    const int index = find_contact(self, pointer);
    // Systems cancel a resting palm. That is emitted as an up, so that another contact's gesture survives.
    const bool is_palm = self->contact_count > 1 && !self->contacts[index].has_moved;
    write_step(self, is_palm ? GE_STEP_UP : phase, index);
    self->contact_count--;
    memmove(self->contacts, self->contacts + 1, (size_t)self->contact_count * sizeof(GeContact));
}

static void add_contact(GeSampler *self, int64_t pointer, GePoint point, double t) {
    // A second down of the same pointer means that its up was lost.
    if (find_contact(self, pointer) != NO_CONTACT) release_contact(self, pointer, GE_STEP_UP);
    move_to_targets(self);
    self->position_time = self->target_time = t;
    if (self->contact_count < GE_MAX_CONTACTS) self->contact_count++;  // else replace the least recently active
    self->contacts[self->contact_count - 1] = (GeContact){pointer, point, point, point, point, false, false};
    write_step(self, GE_STEP_DOWN, self->contact_count - 1);
}

static void begin_call(GeSampler *self, GeStepCallback callback, void *context) {
    self->callback = callback;
    self->context = context;
    self->step_count = 0;
}

void ge_sampler_init(GeSampler *self) { *self = (GeSampler){.is_reset = true}; }

int ge_sampler_feed(GeSampler *self, GeStepKind phase, int64_t pointer, GePoint point, double t,
                    GeStepCallback callback, void *context) {
    begin_call(self, callback, context);
    point.x = clamp(point.x, -MAX_COORDINATE, MAX_COORDINATE);
    point.y = clamp(point.y, -MAX_COORDINATE, MAX_COORDINATE);
    t = clamp(t, -MAX_TIME_MS, MAX_TIME_MS);
    if (phase == GE_STEP_DOWN) {
        add_contact(self, pointer, point, t);
    } else if (find_contact(self, pointer) != NO_CONTACT) {  // an unknown pointer is hovering
        if (phase != GE_STEP_CANCEL) update_target(self, pointer, point, t);  // a browser's cancel has no position
        if (phase != GE_STEP_MOVE) release_contact(self, pointer, phase);
    }
    return self->step_count;
}

void ge_sampler_feed_idle(GeSampler *self, GeStepCallback callback, void *context) {
    begin_call(self, callback, context);
    move_to_targets(self);
    write_step(self, GE_STEP_IDLE, NO_CONTACT);
}

bool ge_sampler_is_drawing(const GeSampler *self, int64_t pointer) {
    return self->is_drawing && self->active_pointer == pointer && find_contact(self, pointer) != NO_CONTACT;
}
