package handlers

import (
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/catalog"
	"rankloop/internal/erasure"
	"rankloop/internal/pairs"
	"rankloop/internal/table"
	"rankloop/internal/wire"
)

func (s *server) listPairs(c *gin.Context, dataset catalog.Dataset) error {
	filter, err := pairs.ParseFilter(wire.ReadQuery(c.Request.URL.RawQuery))
	if err != nil {
		return err
	}
	page, err := s.Pairs.List(c.Request.Context(), dataset, filter)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) createPair(c *gin.Context, dataset catalog.Dataset) error {
	var request pairs.NewPair
	if err := decode(c, reviewBody, &request); err != nil {
		return err
	}
	pair, created, err := s.Pairs.Create(c.Request.Context(), dataset, request)
	return respond(c, createdOrOK(created), pair, err)
}

func (s *server) showPair(c *gin.Context, dataset catalog.Dataset) error {
	pair, err := s.Pairs.Get(c.Request.Context(), dataset, pathID(c, "id"))
	return respond(c, http.StatusOK, pair, err)
}

func (s *server) editPair(c *gin.Context, dataset catalog.Dataset) error {
	var edit pairs.Edit
	if err := decode(c, reviewBody, &edit); err != nil {
		return err
	}
	pair, err := s.Pairs.Update(c.Request.Context(), dataset, pathID(c, "id"), edit)
	return respond(c, http.StatusOK, pair, err)
}

func (s *server) deletePair(c *gin.Context, dataset catalog.Dataset) error {
	return respondEmpty(c, s.Pairs.Delete(c.Request.Context(), dataset, pathID(c, "id")))
}

func (s *server) importPairs(c *gin.Context, dataset catalog.Dataset) error {
	sent, err := mediaType(c, csvType, jsonLinesType)
	if err != nil {
		return err
	}
	format, _ := table.FormatOfMediaType(sent)
	imported, err := s.Pairs.Import(c.Request.Context(), dataset, body(c, pairs.MaxImportBytes), format)
	return respond(c, http.StatusOK, imported, err)
}

func (s *server) exportPairs(c *gin.Context, dataset catalog.Dataset) error {
	export, err := pairs.ParseExport(wire.ReadQuery(c.Request.URL.RawQuery))
	if err != nil {
		return err
	}
	return download(c, export.MediaType, export.FileName, func(w io.Writer) error {
		return s.Pairs.Export(c.Request.Context(), dataset, export, w)
	})
}

func (s *server) listDatasetErasures(c *gin.Context, dataset catalog.Dataset) error {
	receipts, err := s.DatasetErasure.List(c.Request.Context(), dataset)
	return respondAll(c, receipts, err)
}

func (s *server) eraseFromDataset(c *gin.Context, dataset catalog.Dataset) error {
	var request erasure.DatasetRequest
	if err := decode(c, reviewBody, &request); err != nil {
		return err
	}
	receipt, err := s.DatasetErasure.Start(c.Request.Context(), dataset, request)
	return respond(c, http.StatusAccepted, receipt, err)
}

func (s *server) showDatasetErasure(c *gin.Context, dataset catalog.Dataset) error {
	receipt, err := s.DatasetErasure.Get(c.Request.Context(), dataset, c.Param("id"))
	return respond(c, http.StatusOK, receipt, err)
}

func (s *server) callOffErasure(c *gin.Context, dataset catalog.Dataset) error {
	return respondEmpty(c, s.DatasetErasure.CallOff(c.Request.Context(), dataset, c.Param("id")))
}
