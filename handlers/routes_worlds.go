package handlers

func (s *server) worldRoutes() []route {
	return []route{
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
	}
}
