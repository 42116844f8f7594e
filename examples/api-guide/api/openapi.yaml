openapi: 3.0.3
info:
  title: Frankfurter
  version: "1"
  description: >-
    Exchange rates from the European Central Bank. It needs no key.
    This is a model-written description of a part of the API, and not its makers' own.
servers:
  - url: https://api.frankfurter.dev/v1
paths:
  /latest:
    get:
      operationId: latest_rates
      summary: The newest exchange rates.
      parameters:
        - $ref: "#/components/parameters/base"
        - $ref: "#/components/parameters/symbols"
      responses:
        "200": { $ref: "#/components/responses/rates" }
  /{date}:
    get:
      operationId: rates_on_day
      summary: The exchange rates of a past day.
      parameters:
        - { name: date, in: path, required: true, description: As YYYY-MM-DD., schema: { type: string, format: date } }
        - $ref: "#/components/parameters/base"
        - $ref: "#/components/parameters/symbols"
      responses:
        "200": { $ref: "#/components/responses/rates" }
  /currencies:
    get:
      operationId: list_currencies
      summary: The name of each currency, by its code.
      responses:
        "200":
          description: The names.
          content:
            application/json:
              schema: { type: object, additionalProperties: { type: string } }
components:
  parameters:
    base: { name: base, in: query, description: The currency to convert from. EUR by default., schema: { type: string } }
    symbols: { name: symbols, in: query, description: 'Those to convert to, such as "USD,NOK".', schema: { type: string } }
  responses:
    rates:
      description: What one unit of the base buys of each currency.
      content:
        application/json:
          schema:
            type: object
            properties:
              base: { type: string }
              date: { type: string }
              rates: { type: object, additionalProperties: { type: number } }
