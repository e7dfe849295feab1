package handlers

import (
	"encoding/binary"
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
)

func (s *server) embedWithBase(c *gin.Context, caller access.Caller) error {
	return s.embed(c, caller, nil)
}

func (s *server) embedWithHosted(c *gin.Context, caller access.Caller, project catalog.Project) error {
	return s.embed(c, caller, &project)
}

func (s *server) embed(c *gin.Context, caller access.Caller, project *catalog.Project) error {
	var request catalog.EmbeddingRequest
	if err := decode(c, catalog.MaxEmbeddingBytes, &request); err != nil {
		return err
	}
	embedded, err := s.Catalog.Embed(c.Request.Context(), caller, project, request)
	if err != nil {
		return err
	}
	data := make([]gin.H, len(embedded.Vectors))
	for i, vector := range embedded.Vectors {
		data[i] = gin.H{"object": "embedding", "index": i, "embedding": vector}
		if request.EncodingFormat == "base64" { // which is how JSON spells bytes
			if data[i]["embedding"], err = binary.Append(nil, binary.LittleEndian, vector); err != nil {
				return err
			}
		}
	}
	return respond(c, http.StatusOK, gin.H{
		"object": "list", "data": data, "model": embedded.Revision.Slug, "model_revision": embedded.Revision.Revision,
		"usage": gin.H{"prompt_tokens": embedded.Tokens, "total_tokens": embedded.Tokens},
	}, nil)
}
