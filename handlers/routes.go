package handlers

import "slices"

const (
	projectPath     = "/api/v1/projects/:owner/:project"
	datasetPath     = projectPath + "/datasets/:dataset"
	collectionsPath = "/api/v1/collections"
	collectionPath  = collectionsPath + "/:collection"
)

// openRoutes need no credentials.
func (s *server) openRoutes() []route {
	return []route{
		{"GET", "/healthz", s.alive},
		{"GET", "/readyz", s.ready},
		{"GET", "/api/v1/openapi.json", s.openAPI},
		{"POST", "/api/v1/sessions", s.signIn},
	}
}

// routes is the whole authenticated API.
func (s *server) routes() []route {
	queues := forOperators(s.queueDashboard())
	all := []route{
		{"GET", "/api/v1/admin/accounts", s.listAccounts},
		{"POST", "/api/v1/admin/accounts", s.createAccount},
		{"DELETE", "/api/v1/admin/accounts/:account", s.deleteAccount},
		{"PATCH", "/api/v1/admin/workspaces/:workspace", s.setTerms},
		{"GET", "/metrics", forOperators(s.metrics())},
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
	if s.settings.Serve != "search" {
		all = append(all, s.feedbackRoutes()...)
	}
	if s.settings.ServesSearch() {
		all = slices.Concat(all, s.worldRoutes(), s.learningRoutes(), []route{
			{"POST", collectionPath + "/search", s.search},
			{"POST", "/api/openai/v1/embeddings", s.embedWithBase},
			{"POST", "/api/projects/:owner/:project/openai/v1/embeddings", s.inProject(s.embedWithHosted)},
		})
	}
	return all
}
