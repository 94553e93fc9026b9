package markup

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// open is an element whose end tag has not been read.
type open struct {
	*Element
	text []byte
}

func parseXML(text []byte, notes *Notes) *Element {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return input, nil // converted already, by its byte order mark
		}
		return charset.NewReaderLabel(label, input)
	}
	document := &Element{}
	stack := []open{{Element: document}}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		inner := &stack[len(stack)-1]
		if errors.Is(err, io.EOF) {
			return onlyChild(document, notes)
		} else if err != nil {
			noteXMLError(decoder, err, line, inner.Element, notes)
			return nil
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(stack) > maxNesting {
				notes.Errorf(line, "elements are nested more than %d levels deep", maxNesting)
				return nil
			}
			element := &Element{Name: token.Name.Local, Line: line}
			for _, attr := range token.Attr {
				element.Attrs = append(element.Attrs, &Element{Name: attr.Name.Local, Line: line, Text: attr.Value})
			}
			inner.Children = append(inner.Children, element)
			stack = append(stack, open{Element: element})
		case xml.EndElement:
			inner.Text = string(inner.text)
			stack = stack[:len(stack)-1]
		case xml.CharData:
			inner.text = append(inner.text, token...)
		case xml.ProcInst:
			if token.Target == "xml" && bytes.ContainsRune(token.Inst, '<') {
				notes.Errorf(line, `malformed XML: the <?xml declaration does not end with "?>"`)
				return nil
			} else if token.Target == "xml" && len(document.Children) > 0 {
				notes.Errorf(line, "a second <?xml declaration: two documents are in this file")
				return nil
			}
		}
	}
}

func noteXMLError(decoder *xml.Decoder, err error, start int, inner *Element, notes *Notes) {
	line, _ := decoder.InputPos()
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		notes.Errorf(line, "malformed XML: %v", err)
	case strings.HasPrefix(syntax.Msg, "unexpected EOF") && inner.Name != "":
		notes.Errorf(line, "malformed XML: the file ends inside <%s> of line %d; is it half written?", inner.Name, inner.Line)
	case strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		notes.Errorf(start, `malformed XML: what starts here never ends; is the file half written, or does <?xml lack its "?>"?`)
	case strings.Contains(syntax.Msg, "comment"):
		notes.Errorf(line, "malformed XML: a comment holds \"--\"; is an earlier comment not closed?")
	default:
		notes.Errorf(line, "malformed XML: %s", syntax.Msg)
	}
}

func onlyChild(document *Element, notes *Notes) *Element {
	switch len(document.Children) {
	case 0:
		notes.Errorf(1, "the file holds no XML element; is it half written?")
	case 1:
		return document.Children[0]
	default:
		first, second := document.Children[0], document.Children[1]
		notes.Errorf(second.Line, "malformed XML: <%s> comes after the end of the top element <%s>", second.Name, first.Name)
	}
	return nil
}
