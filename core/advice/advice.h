#pragma once

#include "core/advice/stack.h"
#include "core/analysis/rows.h"
#include "core/io/read/shapes.h"
#include "core/network/source_layers.h"

// What to do with each layer of a model. It may read weights, so call it off the window's thread.
namespace rafter {

struct AdviceOptions {
    AnalysisOptions analysis;
    std::optional<double> minSqnrDb;
    // Measured rows, as from sessionRows(). A speed-up uses them in place of estimates when both
    // the recipe and its baseline were measured.
    std::vector<Row> measured;
    std::vector<Recipe> recipes; // tried as well as any that the workloads name
    // Also quantizes the output head, embeddings and routers, which are left alone by default.
    bool includesHead = false;
    // Limits the advice to what this library can apply. `measured` must then hold only its times.
    std::optional<Stack> stack;
};

// One recipe for one layer.
struct Candidate {
    Row row;
    std::optional<double> sqnrDb; // of the layer's output; empty in fp32 and fp64
    std::string sqnrBasis;        // "simulated on normal data", or which tensor was the worst
    bool meetsFloor = true;
    // The time of one call: the baseline's time (measured, if it was) divided by this recipe's
    // speed-up.
    double seconds = 0;
    // The padding that the kernel needs and `row` already has, such as "n from 30522 to 30528".
    std::string padding;
};

struct LayerAdvice {
    ModelStep step;
    double share = 0;                  // of the baseline's time in this step; 0 in a sweep
    std::vector<Candidate> candidates; // the baseline first
    std::size_t bestIndex = 0;         // see RecipePlanner
    std::string why;
    std::optional<double> weightCount; // over all `count` calls; unknown for a trace
    double embeddingWeightCount = 0;   // of the whole model in this step
    double cachedValueCount = 0;       // the model's KV cache entries in this step
    std::string recipeGroup;           // see SourceLayer
    Names moduleTargets;               // see moduleTargetsOf()

    const Candidate& baseline() const { return candidates.front(); }
    const Candidate& best() const { return candidates[bestIndex]; }
    bool leaveAlone() const { return bestIndex == 0; }
};

// The whole model in one recipe, in one step.
struct RecipeTotal {
    std::optional<Recipe> recipe; // none: each layer in its own best recipe
    ModelStep step;
    double seconds = 0;
    double lowSeconds = 0; // the ends of its interval
    double highSeconds = 0;
    double boundSeconds = 0;
    Speedup speedup;
    // The speed-up of the whole step as a server runs it, with attention, the KV cache and
    // communication. It is set only for a decoder's config on a GPU.
    std::optional<double> wholeModelSpeedup;
    bool measured = false; // every layer's time was measured
    bool borrowed = false;
    std::optional<double> weightBytes;
    double cacheBytes = 0; // the KV cache, where `context` is given

    std::optional<bool> fits; // empty if the weights or the device's memory are unknown
    std::optional<double> worstSqnrDb;
    int layersKept = 0; // left in the baseline, because the recipe cannot run or misses the floor

    std::string label() const { return recipe ? recipe->label() : "best per layer"; }
};

// A change that saves time and leaves the results as they are.
struct FreeWin {
    Workload changed;
    double savedSeconds = 0; // over all `count` calls
    std::string text;        // a sentence that names the layer
    // No calibration covers this change, so `savedSeconds` is only good for ranking it.
    bool isAssumed = false;
};

struct DeviceAdvice {
    std::shared_ptr<const Device> device;
    std::vector<LayerAdvice> layers; // in input order, and the same on every device
    std::vector<RecipeTotal> totals; // by step, then by recipe
    std::vector<FreeWin> freeWins;   // largest first
    std::string whyNoTotals;         // a sentence, set if `totals` is empty
    Names refusals;                  // why a recipe that was asked for runs in no layer
    // Recipes that were left out because no timing supports their estimate. Naming one includes it.
    Names unrankedRecipes;
    Names uncheckedParts; // of the whole model, as in uncheckedPartsOf()
};

struct Advice {
    std::vector<DeviceAdvice> devices;
    Names warnings; // the few things to know before following it

    std::vector<std::string> notes; // what the totals leave out, and where the SQNR comes from
};

// Advises on each layer of the model. To advise on a session's entries, fill in only
// `model.workloads`. Workloads that differ only in their recipe count as one layer. It tries the
// recipes that are named or, if none of those is quantized, the narrower recipes that libraries
// offer.
Advice advise(const ShapeList& model, const std::vector<Device>& devices,
              const AdviceOptions& options = {}, const Progress& progress = {});

struct TimeLost {
    std::size_t rowIndex = 0;
    double seconds = 0;          // (time - expected) × count; negative if it was quicker
    double share = 0;            // of the imported rows' time
    bool beyondInterval = false; // slower than the estimate's interval allows
    double expectedSeconds = 0;  // of one call
    bool borrowed = false;
};

// The imported rows that have a reference time, the largest loss first.
std::vector<TimeLost> rankByTimeLost(const std::vector<Row>& rows);

} // namespace rafter
