#include "core/estimate/fit_parameters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// Levenberg-Marquardt on the logarithms of the parameters, with a Huber loss.
namespace rafter {
namespace {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

constexpr double outlierError = 0.1; // beyond it, an error counts linearly
constexpr int mostIterations = 40;
// Wide, so that the slope of a minimum over tiles is averaged across its kinks.
constexpr double probeStep = 0.03;

// A prior weighs as much as a few samples in a small table. In a large one it keeps a share,
// because errors there come from the model's form and do not average out.
double priorWeight(const ParameterInfo& info, std::size_t samples) {
    return (0.01 + 1e-4 * static_cast<double>(samples)) / (info.freedom * info.freedom);
}

double huberWeight(double error) {
    return std::min(1.0, outlierError / std::max(std::abs(error), 1e-12));
}

double lossOf(const Vector& errors, const Parameters& prior, const Parameters& parameters) {
    double loss = 0;
    for (const double error : errors) {
        const double inner = std::min(std::abs(error), outlierError);
        loss += inner * (2 * std::abs(error) - inner);
    }
    for (const ParameterInfo& info : parameterInfos()) {
        const double offset = std::log(parameters.*info.member / prior.*info.member);
        loss += priorWeight(info, errors.size()) * offset * offset;
    }
    return loss;
}

struct NormalEquations {
    Matrix curvature;
    Vector descent;
};

NormalEquations linearize(const LogErrors& errorsOf, const Vector& errors, const Parameters& prior,
                          const Parameters& parameters) {
    const auto infos = parameterInfos();
    Matrix slopes;
    for (const ParameterInfo& info : infos) {
        Parameters probe = parameters;
        probe.*info.member *= std::exp(probeStep);
        Vector& slope = slopes.emplace_back(errorsOf(probe));
        for (std::size_t sample = 0; sample < errors.size(); ++sample)
            slope[sample] = (slope[sample] - errors[sample]) / probeStep;
    }
    NormalEquations equations{Matrix(infos.size(), Vector(infos.size())), Vector(infos.size())};
    for (std::size_t row = 0; row < infos.size(); ++row) {
        Vector weighted = slopes[row];
        for (std::size_t sample = 0; sample < errors.size(); ++sample)
            weighted[sample] *= huberWeight(errors[sample]);
        const auto along = [&](const Vector& other) {
            return std::inner_product(weighted.begin(), weighted.end(), other.begin(), 0.0);
        };
        std::ranges::transform(slopes, equations.curvature[row].begin(), along);
        const ParameterInfo& info = infos[row];
        const double weight = priorWeight(info, errors.size());
        const double value = parameters.*info.member;
        const double descent = -along(errors) - weight * std::log(value / prior.*info.member);
        const bool pinned = descent > 0 ? value >= info.highest : value <= info.lowest;
        equations.curvature[row][row] += pinned ? 1e12 : weight;
        equations.descent[row] = descent;
    }
    return equations;
}

// The matrix is positive definite, so elimination needs no pivoting.
Vector solveDamped(NormalEquations equations, double damping) {
    auto& [matrix, result] = equations;
    const std::size_t size = result.size();
    for (std::size_t row = 0; row < size; ++row)
        matrix[row][row] *= 1 + damping;
    for (std::size_t pivot = 0; pivot < size; ++pivot) {
        for (std::size_t row = 0; row < size; ++row) {
            if (row == pivot)
                continue;
            const double factor = matrix[row][pivot] / matrix[pivot][pivot];
            for (std::size_t column = pivot; column < size; ++column)
                matrix[row][column] -= factor * matrix[pivot][column];
            result[row] -= factor * result[pivot];
        }
    }
    for (std::size_t row = 0; row < size; ++row)
        result[row] /= matrix[row][row];
    return result;
}

Parameters movedBy(Parameters parameters, const Vector& step) {
    const auto infos = parameterInfos();
    for (std::size_t index = 0; index < infos.size(); ++index) {
        double& value = parameters.*infos[index].member;
        value = std::clamp(value * std::exp(std::clamp(step[index], -1.0, 1.0)),
                           infos[index].lowest, infos[index].highest);
    }
    return parameters;
}

} // namespace

double misfitOf(const LogErrors& errorsOf, const Parameters& prior, const Parameters& parameters) {
    return lossOf(errorsOf(parameters), prior, parameters);
}

Parameters fitParameters(const LogErrors& errorsOf, const Parameters& prior,
                         const Parameters& start) {
    Parameters best = start;
    Vector errors = errorsOf(best);
    double loss = lossOf(errors, prior, best);
    double damping = 0.1;
    for (int iteration = 0; iteration < mostIterations; ++iteration) {
        const NormalEquations equations = linearize(errorsOf, errors, prior, best);
        const double lossBefore = loss;
        while (loss >= lossBefore && damping < 1e4) {
            const Parameters trial = movedBy(best, solveDamped(equations, damping));
            Vector trialErrors = errorsOf(trial);
            const double trialLoss = lossOf(trialErrors, prior, trial);
            damping *= trialLoss < loss ? 0.3 : 5;
            if (trialLoss < loss) {
                best = trial;
                errors = std::move(trialErrors);
                loss = trialLoss;
            }
        }
        if (loss > lossBefore * 0.9995)
            break;
    }
    return best;
}

} // namespace rafter
