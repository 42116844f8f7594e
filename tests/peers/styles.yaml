# For Prism, which refuses a request that does not fit this.
openapi: 3.0.3
info: { title: Styles, version: "1" }
paths:
  /simple/{id}/label/{sizes}/matrix/{codes}:
    get:
      operationId: paths
      parameters:
        # Prism 5.16 crashes on any comma in a path, so these have none.
        - { name: id, in: path, required: true, schema: { type: integer } }
        - { name: sizes, in: path, required: true, style: label, explode: true, schema: &numbers { $ref: "#/components/schemas/Numbers" } }
        - { name: codes, in: path, required: true, style: matrix, explode: true, schema: *numbers }
      responses: &fine
        200: { description: It fits., content: { application/json: { schema: { enum: [fine] } } } }
  /query:
    get:
      operationId: queries
      parameters:
        - { name: each, in: query, required: true, schema: *numbers }
        - { name: commas, in: query, required: true, explode: false, schema: *numbers }
        # It also looks for `%20` after it has decoded the query, so it cannot check `spaceDelimited`.
        - { name: pipes, in: query, required: true, style: pipeDelimited, explode: false, schema: *numbers }
        - { name: deep, in: query, required: true, style: deepObject, explode: true, schema: &box { $ref: "#/components/schemas/Box" } }
        - { name: flat, in: query, required: true, explode: false, schema: *box }
        - { name: X-Ids, in: header, required: true, schema: *numbers }
        - { name: X-Box, in: header, required: true, explode: true, schema: *box }
        - { name: mail, in: query, schema: { type: string, format: email } }
      responses: *fine
  /form:
    post:
      operationId: form
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, required: [commas], properties: { commas: *numbers } }
            encoding: { commas: { style: form, explode: false, allowReserved: true } }
      responses: *fine
  /json:
    post:
      operationId: json
      requestBody:
        required: true
        content:
          application/vnd.box+json:
            schema:
              allOf:
                - *box
                - required: [id, lid]
                  properties: { id: { type: integer, readOnly: true }, lid: { type: string, nullable: true } }
      responses: *fine
components:
  schemas:
    Numbers: { type: array, minItems: 2, items: { type: integer } }
    Box: { type: object, required: [w, h], properties: { w: { type: integer }, h: { type: integer } } }
