"""The form that `estimation` still calls."""

from idme_asp.data.dataset import Dataset

samples, sample_notes = Dataset.samples, Dataset.notes
