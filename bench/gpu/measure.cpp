#include "gpu/measure.h"

#include "gpu/process.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <map>

namespace lanewise::bench {
namespace {

constexpr unsigned row_timeout_seconds = 30;

/// What a child has found out about a row.
struct Findings {
    std::optional<Timing> call;
    std::optional<Timing> device;
    ShortText error;
};

struct Job {
    const Row &row;
    const Reference &reference;
    std::string label;
    std::shared_ptr<Findings> findings = make_shared_with_children<Findings>();
};

using Step = std::function<void(const Job &, DeviceImages &)>;

/// Takes `step` for each job. Opening a device is slow, so the jobs share a process until one
/// fails.
void run_jobs(const std::vector<Job> &jobs, bool profile, const Step &step) {
    const auto next = make_shared_with_children<size_t>();
    while (*next < jobs.size()) {
        const std::string error = run_in_child([&] {
            setenv("LANEWISE_PROFILE", profile ? "1" : "0", 1);
            // The last images are never freed: the process is about to end.
            static std::optional<DeviceImages> images;
            for (; *next < jobs.size(); ++*next) {
                const Job &job = jobs[*next];
                alarm(row_timeout_seconds);
                if (!images || !images->suit(job.row)) {
                    images.emplace(job.reference, job.row);
                }
                step(job, *images);
            }
        });
        if (*next < jobs.size()) {
            const Job &failed = jobs[(*next)++];
            failed.findings->error.set(error);
            fmt::print("{} FAILED: {}\n", failed.label, error);
        }
    }
}

void time_job_on_device(const Job &job, DeviceImages &images) {
    job.findings->device = time_on_device(job.row, images);
    fmt::print("{} {:10.4f} ms on the device\n", job.label, job.findings->device->median);
}

void time_job(const Job &job, DeviceImages &images) {
    job.findings->call = time_calls(job.row, images);
    fmt::print("{} {:10.4f} ms a call\n", job.label, job.findings->call->median);
    if (job.row.back_end == BackEnd::Cuda && has_device_time(job.row)) {
        time_job_on_device(job, images);
    }
}

template <typename Predicate>
std::vector<Job> jobs_where(const std::vector<Job> &jobs, const Predicate &predicate) {
    std::vector<Job> chosen;
    std::copy_if(jobs.begin(), jobs.end(), std::back_inserter(chosen), predicate);
    return chosen;
}

using References = std::map<Algorithm, std::shared_future<Reference>>;

/// All at once, and with no thread left at the end, since the process is about to fork.
References make_references(const std::vector<Row> &rows) {
    References references;
    for (const Row &row : rows) {
        if (auto &reference = references[row.workload.algorithm]; !reference.valid()) {
            reference =
                std::async(std::launch::async, [&] { return Reference(row.workload, row.size); });
        }
    }
    for (const auto &[algorithm, reference] : references) {
        reference.wait();
    }
    halide_shutdown_thread_pool();
    return references;
}

}  // namespace

double Result::gigabytes_per_second() const {
    const Workload &workload = row.workload;
    const double elements = 1.0 * workload.input.width * workload.input.height +
                            1.0 * workload.output.width * workload.output.height;
    return elements * (workload.element == Element::UInt8 ? 1 : 4) / call.value().median / 1e6;
}

std::vector<Result> measure(const std::vector<Row> &rows) {
    fmt::print("Computing the right outputs on the CPU\n");
    const References references = make_references(rows);
    std::vector<Job> jobs;
    for (const BackEnd back_end : {BackEnd::Lanewise, BackEnd::Cuda, BackEnd::Vulkan}) {
        for (const Row &row : rows) {
            if (row.back_end == back_end) {
                jobs.push_back(
                    {row, references.at(row.workload.algorithm).get(),
                     fmt::format("[{:3}/{}] {:33}", jobs.size() + 1, rows.size(), row.name())});
            }
        }
    }

    const auto jobs_of = [&](BackEnd back_end) {
        return jobs_where(jobs, [&](const Job &job) { return job.row.back_end == back_end; });
    };
    run_jobs(jobs_of(BackEnd::Lanewise), false, time_job);
    // Profiling slows Lanewise's calls, so it has a process of its own.
    const auto needs_profile = [](const Job &job) {
        return has_device_time(job.row) && job.findings->call;
    };
    run_jobs(jobs_where(jobs_of(BackEnd::Lanewise), needs_profile), true, time_job_on_device);
    run_jobs(jobs_of(BackEnd::Cuda), false, time_job);
    // A process for each workload keeps Halide's Vulkan allocator out of the results.
    for (const auto &reference : references) {
        const auto is_own = [&](const Job &job) {
            return job.row.workload.algorithm == reference.first;
        };
        run_jobs(jobs_where(jobs_of(BackEnd::Vulkan), is_own), false, time_job);
    }

    std::vector<Result> results;
    results.reserve(jobs.size());
    for (const Job &job : jobs) {
        const Findings &found = *job.findings;
        results.push_back({job.row, found.call, found.device, found.error.get()});
    }
    return results;
}

}  // namespace lanewise::bench
