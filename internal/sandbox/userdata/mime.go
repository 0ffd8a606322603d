package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"
)

// split returns the NodeConfig documents and the shell scripts of AL2023 user data, each in order.
func split(data []byte) (documents [][]byte, scripts []string, err error) {
	if data, err = decompress(data); err != nil {
		return nil, nil, err
	}
	reader := multipartReader(data)
	if reader == nil {
		return [][]byte{data}, nil, nil
	}
	for {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means that the closing boundary is missing.
			return documents, scripts, nil
		}
		var body []byte
		if err == nil {
			body, err = readPart(part)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("reading the MIME user data: %w", err)
		}
		switch mediaType, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type")); mediaType {
		case "application/node.eks.aws":
			documents = append(documents, body)
		case "text/x-shellscript", "text/cloud-boothook":
			scripts = append(scripts, string(body))
		}
	}
}

// multipartReader returns nil if the data is no multipart document.
func multipartReader(data []byte) *multipart.Reader {
	message, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	mediaType, params, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil || !strings.HasPrefix(mediaType, "multipart/") {
		return nil
	}
	return multipart.NewReader(message.Body, params["boundary"])
}

func readPart(part *multipart.Part) ([]byte, error) {
	var reader io.Reader = part
	if strings.EqualFold(part.Header.Get("Content-Transfer-Encoding"), "base64") {
		reader = base64.NewDecoder(base64.StdEncoding, part)
	}
	body, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	return decompress(body)
}

func decompress(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("decompressing the user data: %w", err)
	}
	text, err := io.ReadAll(reader)
	return text, errors.Join(err, reader.Close())
}
