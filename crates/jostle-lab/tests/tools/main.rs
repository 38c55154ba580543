//! The tools around a run: traces, models, analysis and reports.

mod analysis;
mod models;
mod pace;
mod reading;
mod recorded_traces;
mod report;
mod visits;
