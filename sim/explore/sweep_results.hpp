// The reports of a sweep's points as they come in, and the tables made of them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/explore/sweep_plan.hpp"
#include "sim/report/json_report.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {

class SweepResults {
 public:
  // Each of the CSV files gets a row as each point comes in.
  SweepResults(const SweepPlan& plan, std::size_t points, std::vector<std::string> csv_files);
  ~SweepResults();

  // `file` is where the report is kept, if anywhere.
  void add(std::size_t index, Json report, const std::string& file);
  bool has(std::size_t index) const { return !entries_[index].report.empty(); }
  std::size_t count() const { return count_; }

  // These need every point.
  void put_csv_files_in_order();
  void write_json(const std::function<void(std::string_view)>& write) const;
  std::string page() const;
  std::string table(const Painter& paint) const;
  // The lowest that is not 0, as for the rows of a table.
  Status status() const { return status_; }

 private:
  struct Entry {
    std::string report;  // as text, which is many times smaller than the tree
    std::string csv_row;
    std::string summary;
  };

  std::string csv_header() const;

  const SweepPlan& plan_;
  std::unique_ptr<Json> base_config_;  // flat
  std::vector<Entry> entries_;
  std::size_t count_ = 0;
  Status status_ = Status::Ok;
  std::vector<std::string> csv_files_;
  std::vector<std::string> growing_files_;  // those of them that are no pipes
};

}  // namespace tilesim
