package handlers

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
)

// inProject finds the path's project for a handler.
func (s *server) inProject(handle func(*gin.Context, access.Caller, catalog.Project) error) handler {
	return func(c *gin.Context, caller access.Caller) error {
		project, err := s.Catalog.Project(c.Request.Context(), caller, c.Param("owner"), c.Param("project"))
		if err != nil {
			return err
		}
		return handle(c, caller, project)
	}
}

func datasetRef(c *gin.Context) catalog.DatasetRef {
	return catalog.DatasetRef{Owner: c.Param("owner"), Project: c.Param("project"), ID: pathID(c, "dataset")}
}

func (s *server) listProjects(c *gin.Context, caller access.Caller) error {
	projects, err := s.Catalog.Projects(c.Request.Context(), caller)
	return respondAll(c, projects, err)
}

func (s *server) createProject(c *gin.Context, caller access.Caller) error {
	var request struct {
		Slug string `json:"slug"`
	}
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	project, err := s.Catalog.CreateProject(c.Request.Context(), caller, request.Slug)
	return respond(c, http.StatusCreated, gin.H{"project": project}, err)
}

func (s *server) showProject(c *gin.Context, _ access.Caller, project catalog.Project) error {
	return respond(c, http.StatusOK, gin.H{"project": project}, nil)
}

func (s *server) setCapabilities(c *gin.Context, caller access.Caller, project catalog.Project) error {
	var request struct {
		Capabilities []string `json:"capabilities"`
	}
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	project, err := s.Catalog.SetCapabilities(c.Request.Context(), caller, project, request.Capabilities)
	return respond(c, http.StatusOK, gin.H{"project": project}, err)
}

func (s *server) deleteProject(c *gin.Context, caller access.Caller, project catalog.Project) error {
	return respondEmpty(c, s.Catalog.DeleteProject(c.Request.Context(), caller, project))
}

func (s *server) listDatasets(c *gin.Context, _ access.Caller, project catalog.Project) error {
	datasets, err := s.Catalog.Datasets(c.Request.Context(), project)
	return respondAll(c, datasets, err)
}

func (s *server) createDataset(c *gin.Context, caller access.Caller, project catalog.Project) error {
	var request struct {
		Name string `json:"name"`
	}
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	dataset, err := s.Catalog.CreateDataset(c.Request.Context(), caller, project, request.Name)
	return respond(c, http.StatusCreated, dataset, err)
}

func (s *server) deleteDataset(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Catalog.DeleteDataset(c.Request.Context(), caller, datasetRef(c)))
}

type modelRequest struct {
	Slug    string `json:"slug"`
	Backend string `json:"backend"`
}

func (s *server) listBackends(c *gin.Context, caller access.Caller) error {
	names, err := s.Catalog.BackendNames(caller)
	backends := make([]gin.H, len(names))
	for i, name := range names {
		backends[i] = gin.H{"name": name}
	}
	return respondAll(c, backends, err)
}

func (s *server) listModels(c *gin.Context, _ access.Caller, project catalog.Project) error {
	all, err := s.Catalog.Models(c.Request.Context(), project)
	return respondAll(c, all, err)
}

func (s *server) createModel(c *gin.Context, caller access.Caller, project catalog.Project) error {
	var request modelRequest
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	revision, err := s.Catalog.CreateModel(c.Request.Context(), caller, project, request.Slug, request.Backend)
	return respond(c, http.StatusCreated, revision, err)
}

func (s *server) deleteModel(c *gin.Context, caller access.Caller, project catalog.Project) error {
	return respondEmpty(c, s.Catalog.DeleteModel(c.Request.Context(), caller, project, c.Param("model")))
}

func (s *server) listRevisions(c *gin.Context, _ access.Caller, project catalog.Project) error {
	all, err := s.Catalog.Revisions(c.Request.Context(), project, c.Param("model"))
	return respondAll(c, all, err)
}

func (s *server) addRevision(c *gin.Context, caller access.Caller, project catalog.Project) error {
	var request modelRequest
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	revision, err := s.Catalog.AddRevision(c.Request.Context(), caller, project, c.Param("model"), request.Backend)
	return respond(c, http.StatusCreated, revision, err)
}
