/* Chooses the folds that delete the most loads.
 *
 * A load goes only if all of its reads fold, so the choice is among whole webs. It starts from all of them,
 * with their own ports free, and where the target objects it gives up the set of least worth: a weighted
 * hitting set. Webs that compete are settled together, first greedily and then by a bounded search that is
 * exact for all but large groups. What is left of the ports goes to single reads.
 *
 * Trials are made in the code itself, so the target needs to know nothing of them. */
#include <stdlib.h>

#include "codegen/fold_consts/folding.h"
#include "mir/graph.h"

enum {
    DEEPEST_SEARCH = 16,  /* in webs given up */
    SEARCH_BUDGET = 2048, /* in questions to the target, for each group */
    HEAVIEST_BLOCK = 8,
    MOST_COUNTED_READS = 1023,
    LOAD_WORTH = 1 << 16 /* more than the reads of any webs that one search gives up */
};

typedef struct {
    Folding *folding;
    Context *context;
    VECTOR(const MirInstruction *) suspects; /* those that may not fit */
    Webs culprits;                           /* a stack of lists */
    Webs given_up, best;
    uint64_t best_loss;
    uint32_t budget;
} Chooser;

static MirMisfit check(const Folding *folding, const MirInstruction *instruction) {
    return folding->rules->check(folding->function, instruction, folding->target_options);
}

static void set_read(const Read *read, bool is_folded) {
    *read->operand = is_folded ? read->content->constant : read->original;
    read->operand->modifiers = read->original.modifiers;
}

/* A load that is to go reads nothing in the meantime. */
static void set_web(Web *web, bool is_chosen) {
    web->is_chosen = is_chosen;
    for (uint32_t index = 0; index < web->reads.count; index++)
        set_read(web->reads.items[index], is_chosen);
    for (uint32_t index = 0; index < web->loads.count; index++) {
        const Content *const content = web->loads.items[index];
        content->load->sources[0] = is_chosen && !content->needed_by ? mir_none() : content->constant;
    }
}

/* A load counts four times for each loop around it. Among equals, the one with more reads is the better one
 * to have in a register. */
static uint64_t worth_of(const Web *web) {
    uint64_t worth = 0;
    for (uint32_t index = 0; index < web->loads.count; index++) {
        const uint32_t weight = mir_block_weight(web->loads.items[index]->load->block);
        if (!web->loads.items[index]->needed_by)
            worth += (uint64_t)LOAD_WORTH << 2 * (weight < HEAVIEST_BLOCK ? weight : HEAVIEST_BLOCK);
    }
    return worth ? worth - (web->reads.count < MOST_COUNTED_READS ? web->reads.count : MOST_COUNTED_READS)
                 : 0;
}

/* ---- Whole webs ---- */

/* Pushes the chosen webs that have a part in a misfit, and returns how many there are. */
static uint32_t push_culprits(Chooser *chooser, MirMisfit misfit) {
    if (!misfit.cause)
        return 0;
    const Folding *const folding = chooser->folding;
    const uint32_t start = chooser->culprits.count;
    for (const MirInstruction *at = misfit.first; at && at != misfit.last->next; at = at->next) {
        for (uint32_t index = at->number;
             index < folding->reads.count && folding->reads.items[index].instruction == at; index++) {
            const Read *const read = &folding->reads.items[index];
            Web *const web = read->content->web;
            if (!read->can_fold || !web->is_chosen || web->is_listed)
                continue;
            web->is_listed = true;
            PUSH(chooser->context, chooser->culprits, web);
        }
    }
    for (uint32_t index = start; index < chooser->culprits.count; index++)
        chooser->culprits.items[index]->is_listed = false;
    return chooser->culprits.count - start;
}

static Web *leader_of(Web *web) {
    while (web->leader != web)
        web = web->leader = web->leader->leader;
    return web;
}

/* Joins the webs of each misfit into a group, whose leader gets the list of its conflicts. */
static void find_conflicts(Chooser *chooser) {
    const Folding *const folding = chooser->folding;
    VECTOR(const Read *) found = {0};
    const MirInstruction *checked = NULL;
    const MirInstruction *blamed = NULL;
    for (uint32_t index = 0; index < folding->reads.count; index++) {
        const Read *const read = &folding->reads.items[index];
        if (!mir_is_folded(read) || read->instruction == checked)
            continue;
        checked = read->instruction;
        const MirMisfit misfit = check(folding, checked);
        if (!misfit.cause)
            continue;
        PUSH(chooser->context, found, read);
        const bool is_new = misfit.first != blamed;
        blamed = misfit.first;
        for (uint32_t left = push_culprits(chooser, misfit); left; left--) {
            Web *const web = POP(chooser->culprits);
            web->conflict_count += is_new;
            leader_of(web)->leader = leader_of(read->content->web);
        }
    }
    for (uint32_t index = 0; index < found.count; index++) {
        Web *const leader = leader_of(found.items[index]->content->web);
        PUSH(chooser->context, leader->conflicts, found.items[index]->instruction);
    }
}

/* The loads take their ports again, and the reads their registers', so all of those become suspects. */
static void give_up(Chooser *chooser, Web *web) {
    set_web(web, false);
    PUSH(chooser->context, chooser->given_up, web);
    for (uint32_t index = 0; index < web->loads.count; index++)
        PUSH(chooser->context, chooser->suspects, web->loads.items[index]->load);
    for (uint32_t index = 0; index < web->reads.count; index++)
        PUSH(chooser->context, chooser->suspects, web->reads.items[index]->instruction);
}

/* Gives up, at each misfit, the web that has the least worth for each of its conflicts. Returns the loss. */
static uint64_t settle_greedily(Chooser *chooser) {
    uint64_t loss = 0;
    for (uint32_t next = 0; next < chooser->suspects.count;) {
        Web *cheapest = NULL;
        uint64_t least = UINT64_MAX;
        const MirMisfit misfit = check(chooser->folding, chooser->suspects.items[next]);
        for (uint32_t left = push_culprits(chooser, misfit); left; left--) {
            Web *const web = POP(chooser->culprits);
            const uint64_t price = web->worth / (web->conflict_count ? web->conflict_count : 1);
            if (price <= least) {
                least = price;
                cheapest = web;
            }
        }
        if (cheapest) {
            give_up(chooser, cheapest);
            loss += cheapest->worth;
        } else {
            next++;
        }
    }
    return loss;
}

static void record_best(Chooser *chooser, uint64_t loss) {
    chooser->best_loss = loss;
    chooser->best.count = 0;
    for (uint32_t index = 0; index < chooser->given_up.count; index++)
        PUSH(chooser->context, chooser->best, chooser->given_up.items[index]);
}

/* Branch and bound: one of the first misfit's webs must go. Each branch spares those of the earlier ones. */
static void search(Chooser *chooser, uint32_t next, uint64_t loss) {
    const uint32_t start = chooser->culprits.count;
    const uint32_t suspect_count = chooser->suspects.count;
    for (;; next++) {
        if (next == suspect_count) {
            record_best(chooser, loss);
            return;
        }
        if (!chooser->budget)
            return;
        chooser->budget--;
        if (push_culprits(chooser, check(chooser->folding, chooser->suspects.items[next])))
            break;
    }
    const uint32_t end = chooser->culprits.count;
    for (uint32_t index = start; index < end; index++) {
        Web *const web = chooser->culprits.items[index];
        if (web->is_spared || loss + web->worth >= chooser->best_loss ||
            chooser->given_up.count == DEEPEST_SEARCH) {
            chooser->culprits.items[index] = NULL;
            continue;
        }
        give_up(chooser, web);
        search(chooser, next, loss + web->worth);
        set_web(POP(chooser->given_up), true);
        chooser->suspects.count = suspect_count;
        web->is_spared = true;
    }
    for (uint32_t index = start; index < end; index++)
        if (chooser->culprits.items[index])
            chooser->culprits.items[index]->is_spared = false;
    chooser->culprits.count = start;
}

static void settle_group(Chooser *chooser, const Web *leader) {
    chooser->suspects.count = chooser->given_up.count = 0;
    for (uint32_t index = 0; index < leader->conflicts.count; index++)
        PUSH(chooser->context, chooser->suspects, leader->conflicts.items[index]);
    record_best(chooser, settle_greedily(chooser));
    if (chooser->best.count > DEEPEST_SEARCH)
        return;
    while (chooser->given_up.count)
        set_web(POP(chooser->given_up), true);
    chooser->suspects.count = leader->conflicts.count;
    chooser->budget = SEARCH_BUDGET;
    search(chooser, 0, 0);
    for (uint32_t index = 0; index < chooser->best.count; index++)
        set_web(chooser->best.items[index], false);
}

/* A web that was given up early may fit now that others have been too. */
static void try_again(const Folding *folding, Web *web) {
    set_web(web, true);
    for (uint32_t index = 0; web->is_chosen && index < web->reads.count; index++)
        if (check(folding, web->reads.items[index]->instruction).cause)
            set_web(web, false);
}

/* ---- Single reads ---- */

static void try_read(const Folding *folding, Read *read, bool is_folded) {
    set_read(read, is_folded);
    read->misfit = check(folding, read->instruction).cause;
    if (read->misfit)
        set_read(read, !is_folded);
}

/* Unfolds the reads for which the register is alive anyway: those between two that stay and are not cold. */
static void unfold_within_lives(const Folding *folding) {
    Read *const reads = folding->reads.items;
    for (uint32_t index = 0; index < folding->reads.count; index++) {
        Web *const web = reads[index].content->web;
        if (!web || web->is_chosen || mir_is_folded(&reads[index]) || reads[index].block->is_cold ||
            reads[index].instruction->opcode == MIR_DEBUG_VALUE)
            continue;
        web->first_kept = web->first_kept ? web->first_kept : &reads[index];
        web->last_kept = &reads[index];
    }
    for (uint32_t index = 0; index < folding->reads.count; index++) {
        Read *const read = &reads[index];
        const Web *const web = read->content->web;
        if (web && web->first_kept && mir_is_folded(read) && web->first_kept < read && read < web->last_kept)
            try_read(folding, read, false);
    }
}

static int by_read_count(const void *left, const void *right) {
    const Web *const first = *(Web *const *)left;
    const Web *const second = *(Web *const *)right;
    if (first->reads.count != second->reads.count)
        return first->reads.count < second->reads.count ? -1 : 1;
    return first->reads.items[0] < second->reads.items[0] ? -1 : 1;
}

/* The webs that fewer instructions share go first. */
static void fold_single_reads(const Folding *folding) {
    Webs left = {0};
    for (uint32_t index = 0; index < folding->webs.count; index++)
        if (!folding->webs.items[index]->is_chosen && folding->webs.items[index]->reads.count)
            PUSH(folding->context, left, folding->webs.items[index]);
    if (left.count)
        qsort((void *)left.items, left.count, sizeof *left.items, by_read_count);
    for (uint32_t index = 0; index < left.count; index++) {
        const Web *const web = left.items[index];
        for (uint32_t place = 0; place < web->reads.count; place++)
            try_read(folding, web->reads.items[place], true);
    }
    if (left.count && folding->rules->prefers_registers)
        unfold_within_lives(folding);
}

void mir_choose_folds(Folding *folding) {
    Chooser chooser = {.folding = folding, .context = folding->context};
    Web *const *const webs = folding->webs.items;
    const uint32_t count = folding->webs.count;
    for (uint32_t index = 0; index < count; index++) {
        webs[index]->leader = webs[index];
        webs[index]->worth = worth_of(webs[index]);
        set_web(webs[index], webs[index]->worth);
    }
    find_conflicts(&chooser);
    for (uint32_t index = 0; index < count; index++)
        if (webs[index]->conflicts.count)
            settle_group(&chooser, webs[index]);
    for (uint32_t index = 0; index < count; index++)
        if (webs[index]->worth && !webs[index]->is_chosen)
            try_again(folding, webs[index]);
    fold_single_reads(folding);
    for (uint32_t index = 0; index < folding->reads.count; index++)
        if (!mir_is_folded(&folding->reads.items[index]))
            mir_keep_read(folding, &folding->reads.items[index]);
}
