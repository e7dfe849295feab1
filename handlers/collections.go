package handlers

import (
	"math"
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/wire"
)

// manifestBody has room for the manifest of some 400,000 documents.
const manifestBody = 64 << 20

// decodeFor reads the body of a caller who passes the scope's bar, so that no one else can have the server hold one.
func decodeFor(c *gin.Context, caller access.Caller, scope access.Scope, limit int64, into any) error {
	if err := caller.RequireOnCollections(scope); err != nil {
		return err
	}
	return decode(c, limit, into)
}

func pathVersion(c *gin.Context) int { return int(pathID(c, "version")) }

func (s *server) listCollections(c *gin.Context, caller access.Caller) error {
	cursor, limit, err := readPage(c, 100)
	if err != nil {
		return err
	}
	page, err := s.Compile.Collections(c.Request.Context(), caller, cursor, limit)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) createCollection(c *gin.Context, caller access.Caller) error {
	var request corpus.NewCollection
	if err := decodeFor(c, caller, access.CollectionsWrite, smallBody, &request); err != nil {
		return err
	}
	collection, err := s.Compile.Create(c.Request.Context(), caller, request)
	return respond(c, http.StatusCreated, collection, err)
}

func (s *server) showCollection(c *gin.Context, caller access.Caller) error {
	collection, err := s.Compile.Collection(c.Request.Context(), caller, c.Param("collection"))
	return respond(c, http.StatusOK, collection, err)
}

func (s *server) reconfigureCollection(c *gin.Context, caller access.Caller) error {
	var request compile.Reconfiguration
	if err := decodeFor(c, caller, access.CollectionsCompile, smallBody, &request); err != nil {
		return err
	}
	collection, err := s.Compile.Reconfigure(c.Request.Context(), caller, c.Param("collection"), request)
	return respond(c, http.StatusAccepted, collection, err)
}

func (s *server) deleteCollection(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Compile.Delete(c.Request.Context(), caller, c.Param("collection")))
}

func (s *server) listWorlds(c *gin.Context, caller access.Caller) error {
	q := wire.ReadQuery(c.Request.URL.RawQuery)
	below, limit := q.Int("cursor", math.MaxInt32, 1, math.MaxInt32), q.Int("limit", 25, 1, 100)
	if err := q.Err(); err != nil {
		return err
	}
	page, err := s.Compile.Worlds(c.Request.Context(), caller, c.Param("collection"), below, limit)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) createWorld(c *gin.Context, caller access.Caller) error {
	var request corpus.NewWorld
	if err := decodeFor(c, caller, access.CollectionsWrite, manifestBody, &request); err != nil {
		return err
	}
	made, err := s.Compile.Snapshot(c.Request.Context(), caller, c.Param("collection"), request)
	return respond(c, createdOrOK(made.Created), made, err)
}

func (s *server) showWorld(c *gin.Context, caller access.Caller) error {
	world, err := s.Compile.World(c.Request.Context(), caller, c.Param("collection"), pathVersion(c))
	return respond(c, http.StatusOK, world, err)
}

func (s *server) deleteWorld(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Compile.DeleteWorld(c.Request.Context(), caller, c.Param("collection"), pathVersion(c)))
}

func (s *server) showWorldChanges(c *gin.Context, caller access.Caller) error {
	q := wire.ReadQuery(c.Request.URL.RawQuery)
	from := q.Int("from", 0, 1, math.MaxInt32)
	if err := q.Err(); err != nil {
		return err
	}
	changes, err := s.Corpus.Changes(c.Request.Context(), caller, c.Param("collection"), from, pathVersion(c))
	return respond(c, http.StatusOK, changes, err)
}

func (s *server) activateWorld(c *gin.Context, caller access.Caller) error {
	var request compile.Activation
	if err := decodeFor(c, caller, access.CollectionsCompile, smallBody, &request); err != nil {
		return err
	}
	world, err := s.Compile.Activate(c.Request.Context(), caller, c.Param("collection"), pathVersion(c), request)
	return respond(c, http.StatusAccepted, world, err)
}

func (s *server) rebuildIndex(c *gin.Context, caller access.Caller) error {
	rebuilt, err := s.Compile.Rebuild(c.Request.Context(), caller, c.Param("collection"))
	return respond(c, http.StatusOK, rebuilt, err)
}
