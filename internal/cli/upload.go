package cli

import (
	"bytes"
	"context"
	"errors"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"

	"github.com/go-json-experiment/json"

	rankloop "rankloop/clients/go"
)

const (
	// An upload is sent when it reaches either size.
	uploadBytes = 8 << 20
	uploadFiles = 500
	// snapshotTries bounds the uploads for one manifest.
	snapshotTries = 3
)

// snapshot names the whole set in one request, so that another sync's files
// cannot mix with these, and uploads what the server says that it lacks.
func (r *syncReport) snapshot(ctx context.Context, s *session, collection *rankloop.Collection, from folder, files []scannedFile, bar *bar) error {
	manifest, byID := make([]document, len(files)), make(map[string]scannedFile, len(files))
	for i, file := range files {
		manifest[i], byID[file.ID] = file.document, file
	}
	for tries := 1; ; tries++ {
		made, err := call[reply[world]](ctx, s, http.MethodPost, collection.Path+"/worlds", map[string]any{"manifest": manifest})
		if refusal(err).Code != "DOCUMENTS_MISSING" {
			r.World = &made
			return err
		}
		if tries == snapshotTries {
			return errors.New("files changed while they were being uploaded, so no World was made: run this again")
		}
		var lacks struct {
			Missing []string `json:"missing"`
		}
		if err := json.Unmarshal(refusal(err).Body, &lacks); err != nil {
			return err
		}
		var missing []scannedFile
		for _, id := range lacks.Missing {
			if file, ours := byID[id]; ours {
				missing = append(missing, file)
			}
		}
		if err := from.upload(ctx, s, collection, missing, bar); err != nil {
			return err
		}
		r.Uploaded += len(missing)
	}
}

func (f folder) upload(ctx context.Context, s *session, collection *rankloop.Collection, files []scannedFile, bar *bar) error {
	var total, sent int64
	for _, file := range files {
		total += file.size
	}
	label := "Uploading " + count(len(files), "file")
	for len(files) > 0 {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		for n := 0; len(files) > 0 && n < uploadFiles && body.Len() < uploadBytes; n, files = n+1, files[1:] {
			part, err := form.CreatePart(textproto.MIMEHeader{
				"Content-Disposition": {mime.FormatMediaType("form-data", map[string]string{"name": "file", "filename": files[0].ID})},
			})
			if err == nil {
				err = f.copy(part, files[0].path)
			}
			if err != nil {
				return err
			}
			sent += files[0].size
		}
		if err := form.Close(); err != nil {
			return err
		}
		err := patiently(ctx, func() error {
			_, err := upload[struct{}](ctx, s, collection.Path+"/documents", form.FormDataContentType(), bytes.NewReader(body.Bytes()))
			return err
		})
		if err != nil {
			return err
		}
		bar.set(label, sent, total)
	}
	return nil
}
