package handlers

import "rankloop/internal/access"

const (
	projectPath     = "/api/v1/projects/:owner/:project"
	datasetPath     = projectPath + "/datasets/:dataset"
	collectionsPath = "/api/v1/collections"
	collectionPath  = collectionsPath + "/:collection"
)

// openRoutes need no credentials, or check them themselves.
func (s *server) openRoutes() []route {
	return []route{
		{"GET", "/healthz", s.alive},
		{"GET", "/readyz", s.ready},
		{"GET", "/metrics", s.metrics()},
		{"GET", "/api/v1/openapi.json", s.openAPI},
		{"POST", "/api/v1/sessions", s.signIn},
	}
}

// routes is the whole authenticated API: what every replica serves, then each of the two halves.
func (s *server) routes() []route {
	queues := s.queueDashboard()
	all := []route{
		{"GET", "/api/v1/admin/accounts", s.listAccounts},
		{"POST", "/api/v1/admin/accounts", s.createAccount},
		{"DELETE", "/api/v1/admin/accounts/:account", s.deleteAccount},
		{"PATCH", "/api/v1/admin/workspaces/:workspace", s.setTerms},
		{"GET", queuesPath, queues},
		{"GET", queuesPath + "/*rest", queues},
		{"POST", queuesPath + "/*rest", queues},
		{"DELETE", queuesPath + "/*rest", queues},

		{"GET", "/api/v1/account", s.showCaller},
		{"PUT", "/api/v1/account/password", s.changePassword},
		{"GET", "/api/v1/sessions", s.listSessions},
		{"PATCH", "/api/v1/sessions/:id", s.switchWorkspace},
		{"DELETE", "/api/v1/sessions/:id", s.endSession},
		{"GET", "/api/v1/keys", s.listKeys},
		{"POST", "/api/v1/keys", s.createKey},
		{"DELETE", "/api/v1/keys/:id", s.deleteKey},
		{"GET", "/api/v1/workspaces", s.listWorkspaces},
		{"GET", "/api/v1/workspaces/:workspace/members", s.listMembers},
		{"PUT", "/api/v1/workspaces/:workspace/members/:account", s.setMember},
		{"DELETE", "/api/v1/workspaces/:workspace/members/:account", s.removeMember},

		{"GET", "/api/v1/backends", s.listBackends},
		{"GET", "/api/v1/projects", s.listProjects},
		{"POST", "/api/v1/projects", s.createProject},
		{"GET", projectPath, s.inProject(s.showProject)},
		{"PATCH", projectPath, s.inProject(s.setCapabilities)},
		{"DELETE", projectPath, s.inProject(s.deleteProject)},
		{"GET", projectPath + "/datasets", s.inProject(s.listDatasets)},
		{"POST", projectPath + "/datasets", s.inProject(s.createDataset)},
		{"DELETE", datasetPath, s.deleteDataset},
		{"GET", projectPath + "/models", s.inProject(s.listModels)},
		{"POST", projectPath + "/models", s.inProject(s.createModel)},
		{"DELETE", projectPath + "/models/:model", s.inProject(s.deleteModel)},
		{"GET", projectPath + "/models/:model/revisions", s.inProject(s.listRevisions)},
		{"POST", projectPath + "/models/:model/revisions", s.inProject(s.addRevision)},
	}
	feedback := []route{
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
	search := []route{
		{"POST", collectionPath + "/search", s.search},
		{"GET", collectionsPath, s.listCollections},
		{"POST", collectionsPath, s.createCollection},
		{"GET", collectionPath, s.showCollection},
		{"PATCH", collectionPath, s.reconfigureCollection},
		{"DELETE", collectionPath, s.deleteCollection},

		{"GET", collectionPath + "/documents", s.listDocuments},
		{"POST", collectionPath + "/documents", s.uploadDocuments},
		{"DELETE", collectionPath + "/documents", s.removeDocument},
		{"GET", collectionPath + "/sources/:digest", s.showSource},
		{"POST", collectionPath + "/erasures", s.eraseDocuments},
		{"GET", collectionPath + "/erasures/:id", s.showDocumentErasure},

		{"GET", collectionPath + "/worlds", s.listWorlds},
		{"POST", collectionPath + "/worlds", s.createWorld},
		{"GET", collectionPath + "/worlds/:version", s.showWorld},
		{"DELETE", collectionPath + "/worlds/:version", s.deleteWorld},
		{"GET", collectionPath + "/worlds/:version/changes", s.showWorldChanges},
		{"POST", collectionPath + "/worlds/:version/activate", s.activateWorld},
		{"POST", collectionPath + "/retrieval-index", s.rebuildIndex},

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

		{"POST", "/api/openai/v1/embeddings", s.embedWithBase},
		{"POST", "/api/projects/:owner/:project/openai/v1/embeddings", s.inProject(s.embedWithHosted)},
	}
	if s.settings.ServesFeedback() {
		all = append(all, feedback...)
	}
	if s.settings.ServesSearch() {
		all = append(all, search...)
	}
	return all
}
