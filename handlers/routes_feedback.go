package handlers

import "rankloop/internal/access"

func (s *server) feedbackRoutes() []route {
	return []route{
		{"POST", datasetPath + "/retrieval-events", s.inFeedback(access.FeedbackReport, s.reportEvent)},
		{"POST", datasetPath + "/retrieval-events/batch", s.inFeedback(access.FeedbackReport, s.reportBatch)},
		{"GET", datasetPath + "/retrieval-events", s.inFeedback(access.FeedbackReview, s.listEvents)},
		{"GET", datasetPath + "/retrieval-events/:event", s.inFeedback(access.FeedbackReview, s.showEvent)},
		{"PATCH", datasetPath + "/retrieval-events/:event", s.inFeedback(access.FeedbackReview, s.setEventState)},
		{"POST", datasetPath + "/retrieval-events/:event/promote", s.inFeedback(access.FeedbackReview, s.promoteEvent)},
		{"POST", datasetPath + "/retrieval-skips", s.inFeedback(access.FeedbackReview, s.skipEvents)},
		{"GET", datasetPath + "/retrieval-settings", s.inFeedback(access.FeedbackReview, s.showSettings)},
		{"PATCH", datasetPath + "/retrieval-settings", s.setLimits},
		{"GET", datasetPath + "/retrieval-export", s.inDataset(s.exportEvents)},

		{"GET", datasetPath + "/examples", s.inDataset(s.listPairs)},
		{"POST", datasetPath + "/examples", s.inDataset(s.createPair)},
		{"POST", datasetPath + "/examples/import", s.inDataset(s.importPairs)},
		{"GET", datasetPath + "/examples/export", s.inDataset(s.exportPairs)},
		{"GET", datasetPath + "/examples/:id", s.inDataset(s.showPair)},
		{"PATCH", datasetPath + "/examples/:id", s.inDataset(s.editPair)},
		{"DELETE", datasetPath + "/examples/:id", s.inDataset(s.deletePair)},

		{"GET", datasetPath + "/erasures", s.inDataset(s.listDatasetErasures)},
		{"POST", datasetPath + "/erasures", s.inDataset(s.eraseFromDataset)},
		{"GET", datasetPath + "/erasures/:id", s.inDataset(s.showDatasetErasure)},
		{"DELETE", datasetPath + "/erasures/:id", s.inDataset(s.callOffErasure)},
	}
}
