#include "trace/fillets.hpp"

#include <algorithm>
#include <limits>

namespace windrow::detail::tracing {
namespace {

/// A fillet has fewer freedoms than the leg that it replaces, so it may fit a little worse.
constexpr double favour = 1.3;
constexpr double least_turn = 15 * degree;
constexpr double most_turn = 150 * degree;

/// A leg between two lines.
class Corner {
public:
    Corner(std::span<const Sample> samples, const Leg& before, const Leg& middle, const Leg& after)
        : samples_(samples),
          before_(before),
          middle_(middle),
          after_(after),
          turn_(angle_between(before.direction, after.direction)) {
        LineMeeting meeting;
        meeting.add(before.origin, before.direction, 1);
        meeting.add(after.origin, after.direction, 1);
        tip_ = meeting.solve(samples[middle.first].at, 1e-9);
    }

    struct Fillet {
        Leg circle;
        int taken_before = 0;  ///< How many samples it takes from each line.
        int taken_after = 0;
        double gain = -std::numeric_limits<double>::infinity();  ///< In weighted squares.
    };

    [[nodiscard]] Fillet best_fillet() const {
        Fillet best;
        if (std::abs(turn_) < least_turn || std::abs(turn_) > most_turn) {
            return best;
        }
        const double radius =
            distance(tip_, middle_.nearest(tip_)) / ((1 / portable::cos(turn_ / 2)) - 1);
        for (const double scale : {0.8, 0.87, 0.93, 0.97, 1.0, 1.03, 1.07, 1.15}) {
            const Fillet fillet = try_radius(radius * scale);
            best = fillet.gain > best.gain ? fillet : best;
        }
        return best;
    }

private:
    [[nodiscard]] Fillet try_radius(double radius) const {
        const double reach = radius * portable::tan(std::abs(turn_) / 2);
        Fillet fillet{middle_};
        fillet.circle.radius = std::copysign(radius, turn_);
        fillet.circle.origin = tip_ - (before_.direction * reach) +
                               (right_of(before_.direction) * fillet.circle.radius);
        const auto on_before = [&](Point p) { return dot(tip_ - p, before_.direction) > reach; };
        const auto on_after = [&](Point p) { return dot(p - tip_, after_.direction) > reach; };

        double gain = 0;
        const auto compare = [&](int index, const Leg& old) {
            const Sample& sample = samples_[index];
            const Leg& now =
                on_before(sample.at) ? before_ : (on_after(sample.at) ? after_ : fillet.circle);
            gain +=
                sample.weight() * ((favour * square(distance(sample.at, old.nearest(sample.at)))) -
                                   square(distance(sample.at, now.nearest(sample.at))));
        };
        for (int i = middle_.first; i <= middle_.last; ++i) {
            compare(i, middle_);
        }
        // Each line keeps more than half of its samples, since its other end may be rounded too.
        for (int i = before_.last - 1; !on_before(samples_[i].at); --i, ++fillet.taken_before) {
            if (2 * i <= before_.first + before_.last) {
                return {};
            }
            compare(i, before_);
        }
        for (int i = after_.first + 1; !on_after(samples_[i].at); ++i, ++fillet.taken_after) {
            if (2 * i >= after_.first + after_.last) {
                return {};
            }
            compare(i, after_);
        }
        fillet.gain = gain;
        return radius > 0.5 ? fillet : Fillet{};
    }

    std::span<const Sample> samples_;
    Leg before_;
    Leg middle_;
    Leg after_;
    double turn_;
    Point tip_;
};

}  // namespace

void fit_fillets(std::span<const Sample> samples, bool ring, std::vector<Leg>& legs) {
    const std::size_t count = legs.size();
    const std::size_t margin = ring ? 0 : 1;
    for (std::size_t i = margin; count > 2 && i + margin < count; ++i) {
        Leg& before = legs[(i + count - 1) % count];
        Leg& after = legs[(i + 1) % count];
        const auto size = [](const Leg& leg) { return leg.last - leg.first; };
        if (legs[i].exact || !before.straight() || !after.straight() || size(legs[i]) == 0 ||
            std::min(size(before), size(after)) < std::max(6, size(legs[i]))) {
            continue;
        }
        const auto fillet = Corner(samples, before, legs[i], after).best_fillet();
        if (fillet.gain > 0) {
            legs[i] = fillet.circle;
            // Samples cannot change hands where a ring starts over, but its knot moves all the
            // same.
            if (i > 0) {
                legs[i].first = before.last -= fillet.taken_before;
            }
            if (i + 1 < count) {
                legs[i].last = after.first += fillet.taken_after;
            }
        }
    }
}

}  // namespace windrow::detail::tracing
