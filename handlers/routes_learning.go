package handlers

func (s *server) learningRoutes() []route {
	return []route{
		{"GET", collectionPath + "/tunings", s.listTunings},
		{"POST", collectionPath + "/tunings", s.startTuning},
		{"GET", collectionPath + "/tunings/:id", s.showTuning},
		{"POST", collectionPath + "/tunings/:id/activate", s.activateTuning},
		{"POST", collectionPath + "/tunings/:id/inbox", s.sendToInbox},
		{"DELETE", collectionPath + "/active-tuning", s.deactivateTuning},

		{"GET", collectionPath + "/evaluations", s.listEvaluations},
		{"POST", collectionPath + "/evaluations", s.startEvaluation},
		{"GET", collectionPath + "/evaluations/:id", s.showEvaluation},
		{"DELETE", collectionPath + "/evaluations/:id", s.deleteEvaluation},
		{"POST", collectionPath + "/evaluations/:id/inbox", s.sendToInbox},

		{"GET", datasetPath + "/evaluations", s.inDataset(s.listReorderings)},
		{"POST", datasetPath + "/evaluations", s.inDataset(s.startReordering)},
		{"GET", datasetPath + "/evaluations/:id", s.inDataset(s.showReordering)},
	}
}
