//! Drawings of charts, for any plotters back end.
