#include <algorithm>
#include <optional>
#include <ranges>

#include "network/program.hpp"

namespace windrow::detail::network {
namespace {

/// `reader` with the work of `maker` in place of its operands `made`, if a kernel can hold that.
std::optional<Step> joined(const Step& maker, const Step& reader, const View& made) {
    if (maker.has_core() && reader.has_core()) {
        return std::nullopt;
    }
    Step step = maker;
    step.result = reader.result;
    if (reader.has_core()) {
        step.label = reader.label;
        step.core = reader.core;
        step.source = reader.source;
    }
    const auto moved = [&](Term term) {
        if (term.kind == Term::Kind::instruction) {
            term.index += static_cast<int>(maker.instructions.size());
        } else if (term.kind == Term::Kind::operand) {
            const Operand& operand = reader.operands[term.index];
            if (operand.view == made) {
                return maker.outcome;
            }
            // Constants that happen to be equal stay apart, so that layers share their shader.
            auto found = std::ranges::find(step.operands, operand);
            if (found == step.operands.end() || !operand.is_tensor()) {
                found = step.operands.insert(step.operands.end(), operand);
            }
            term.index = static_cast<int>(found - step.operands.begin());
        }
        return term;
    };
    for (const auto& [operation, a, b] : reader.instructions) {
        step.instructions.push_back({operation, moved(a), moved(b)});
    }
    step.outcome = moved(reader.outcome);
    if (step.operands.size() > max_operands || step.instructions.size() > max_instructions ||
        step.reads().size() > max_tensors_read) {
        return std::nullopt;
    }
    return step;
}

class Fuser {
public:
    explicit Fuser(Program& program)
        : program_(program), maker_(program.values.size(), -1), reads_(program.values.size()) {
        for (int index = 0; index < std::ssize(program.steps); ++index) {
            maker_[program.steps[index].result] = index;
            count_reads(program.steps[index], 1);
        }
    }

    /// From the last step back, so that both arms of a fork are in before its stem is looked at.
    void run() {
        for (Step& step : std::views::reverse(program_.steps)) {
            if (step.result >= 0 && !is_kept(step.result) && reads_[step.result] == 0) {
                remove(step);
            }
            while (step.result >= 0 && take_in_a_maker(step)) {
            }
        }
        std::erase_if(program_.steps, [](const Step& step) { return step.result < 0; });
    }

private:
    [[nodiscard]] bool is_kept(int value) const {
        return program_.values[value].concatenated ||
               program_.values[value].kind != Value::Kind::planes;
    }

    void count_reads(const Step& step, int change) {
        for (const View* view : step.reads()) {
            reads_[view->value] += change;
        }
    }

    void remove(Step& step) {
        count_reads(step, -1);
        step = {};
    }

    bool take_in_a_maker(Step& reader) {
        std::vector<int> values;
        for (const View* view : reader.reads()) {
            values.push_back(view->value);
        }
        std::ranges::sort(values, std::greater());
        for (const int value : values) {
            const Shape& shape = program_.values[value].shape;
            const View made = whole_view(value, shape);
            if (is_kept(value) ||
                std::ranges::count(reader.operands, made, &Operand::view) != reads_[value]) {
                continue;
            }
            Step& maker = program_.steps[maker_[value]];
            if (std::optional<Step> both = joined(maker, reader, made)) {
                remove(maker);
                remove(reader);
                reader = std::move(*both);
                count_reads(reader, 1);
                return true;
            }
        }
        return false;
    }

    Program& program_;
    std::vector<int> maker_;
    std::vector<int> reads_;
};

}  // namespace

std::vector<const View*> Step::reads() const {
    std::vector<const View*> views;
    if (has_core()) {
        views.push_back(&source);
    }
    for (const Operand& operand : operands) {
        if (operand.is_tensor()) {
            views.push_back(&operand.view);
        }
    }
    return views;
}

void fuse(Program& program) { Fuser(program).run(); }

double multiply_adds(const Program& program, const Step& step) {
    const auto results = static_cast<double>(element_count(program.values[step.result].shape));
    if (const auto* convolution = std::get_if<Convolution>(&step.core)) {
        const std::int64_t inputs = convolution->inputs / convolution->groups;
        return results * static_cast<double>(inputs * convolution->y.taps * convolution->x.taps);
    }
    const auto* resampling = std::get_if<Resampling>(&step.core);
    return results *
           static_cast<double>(resampling ? resampling->y.count * resampling->x.count : 1);
}

}  // namespace windrow::detail::network
