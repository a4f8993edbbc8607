//! Tables, replicas, the clock and background work.
