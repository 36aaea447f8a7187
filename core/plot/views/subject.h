#pragma once

#include "core/plot/figure_spec.h"

#include <map>

// What the payoff, sweep and breakdown views are about: one workload, or all the layers of a model.
namespace rafter {

bool hasDimension(const Workload& workload, const std::string& dimension);

// The two dimensions of a product to vary: those that the spec names, or else the most informative.
std::pair<std::string, std::string> twoDimensions(const Workload& shape, const FigureSpec& spec);

// Whether two workloads are equal apart from their names, the `varying` dimensions, and how they
// are run (recipe, fusion, lowering, provider).
bool isSameShape(const Workload& one, const Workload& other,
                 const std::vector<std::string>& varying = {});

// `shape`, run the way that `variant` is.
Workload withVariantOf(Workload shape, const Workload& variant);
Workload withRecipe(Workload shape, const Recipe& recipe);

// "gemm n=4096 k=4096": the words of the shape, without the dimensions that vary.
std::string shapeWords(const Workload& workload, const std::vector<std::string>& varying = {});

// The product that takes the most time, else any workload that has dimensions.
std::optional<Workload> heaviestWorkload(const std::vector<Row>& rows);

// The first of fp8-rowwise and int8 that the device runs this shape in, if any.
std::optional<Recipe> usualQuantizedRecipe(const Workload& shape, const Device& device);

struct SubjectLayer {
    Workload workload;
    std::string dimension;   // the one that varies; empty if it has none
    std::int64_t factor = 1; // an expert's m is a multiple of the tokens
    bool isSpared = false;   // a model's head stays in the baseline, as in advice
};

struct Subject {
    std::vector<SubjectLayer> layers;
    std::vector<std::int64_t> values; // those that the rows have, ascending

    bool isModel() const { return layers.size() > 1; }
    const SubjectLayer& lead() const; // the first layer whose factor is 1
    std::string name() const;
    double weightOf(const SubjectLayer& layer) const; // how often it counts in a sum

    std::string howLayersCount() const; // a sentence, for a model

    // The index of the layer that the workload belongs to, ignoring its recipe and the varying
    // dimension.
    std::optional<std::size_t> layerOf(const Workload& workload) const;
};

// Recognizes a model in the rows: several named products whose m or batch all vary together.
std::optional<Subject> modelOf(const std::vector<Row>& rows);

// The spec's workload if it has one, else the model, else the workload that takes the most time.
std::optional<Subject> subjectOf(const std::vector<Row>& rows, const FigureSpec& spec);

// Indices of rows, by the value of the varying dimension and then by layer.
using CaseRows = std::map<std::int64_t, std::map<std::size_t, std::size_t>>;

// The subject's rows for one way of running it on one device.
struct SubjectCases {
    Workload variant;
    CaseRows rows;
    // Imported rows go here if Rafter has times of its own, and otherwise into `rows`.
    CaseRows importedRows;
};

// Unquantized recipes come first.
std::vector<SubjectCases> casesOf(const Subject& subject, const std::vector<Row>& rows,
                                  const Device& device);

} // namespace rafter
