package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// fixedTime stands for every file's age, so that the same source gives the same bytes.
var fixedTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// entry is a member of an archive. A name that ends in a slash is a directory.
type entry struct {
	name    string
	mode    int64
	content []byte
	linkTo  string
}

func tarOf(entries ...entry) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(e.content)), Linkname: e.linkTo, ModTime: fixedTime}
		if e.linkTo != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(e.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// cliArchive holds weft, the name under which kubectl finds it, and the notices at the top of the checkout.
func cliArchive(p program, root string) ([]byte, error) {
	entries := []entry{{name: "weft", mode: 0o755, content: p.content}, {name: "kubectl-weft", mode: 0o777, linkTo: "weft"}}
	for _, name := range []string{"LICENSE", "NOTICE", "README.md"} {
		content, err := os.ReadFile(filepath.Join(root, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		entries = append(entries, entry{name: name, mode: 0o644, content: content})
	}
	archive, err := tarOf(entries...)
	if err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err = writer.Write(archive)
	err = errors.Join(err, writer.Close())
	return compressed.Bytes(), err
}

// tarOfFiles archives every file of a directory.
func tarOfFiles(dir fs.FS) ([]byte, error) {
	var entries []entry
	err := fs.WalkDir(dir, ".", func(name string, info fs.DirEntry, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		content, err := fs.ReadFile(dir, name)
		entries = append(entries, entry{name: name, mode: 0o644, content: content})
		return err
	})
	if err != nil {
		return nil, err
	}
	return tarOf(entries...)
}
