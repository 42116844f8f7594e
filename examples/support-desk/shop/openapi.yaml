openapi: 3.1.0
info: { title: Example Teaware orders, version: "1" }
security: [{ key: [] }]

paths:
  /orders:
    get:
      operationId: list_orders
      summary: The orders, each with its status.
      parameters:
        - $ref: "#/components/parameters/customer"
      responses:
        "200":
          description: The orders.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Order" } }

  /orders/{order}/address:
    put:
      operationId: change_address
      summary: Sends an order that is still packing to another address.
      parameters:
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/customer"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Address" }
      responses:
        "200":
          description: The new address.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Address" }
        "404": { description: There is no such order. }
        "409": { description: The order has been shipped. }

  /orders/{order}/refunds:
    post:
      operationId: refund_order
      summary: Pays back some or all of an order.
      parameters:
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/customer"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount]
              properties:
                amount: { type: number, minimum: 0.01, description: In euros. }
      responses:
        "200":
          description: The order, after the refund.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "404": { description: There is no such order. }
        "409": { description: That is more than is left of what was paid. }

components:
  securitySchemes:
    key: { type: http, scheme: bearer }
  parameters:
    order: { name: order, in: path, required: true, description: The order's id., schema: { type: string } }
    customer: { name: customer, in: query, description: Leave this out., schema: { type: string } }
  schemas:
    Address:
      type: object
      required: [address]
      properties:
        address: { type: string, minLength: 1 }
    Order:
      type: object
      required: [id, customer, item, quantity, price, status, days_in_status, refunded]
      properties:
        id: { type: string }
        customer: { type: string }
        item: { type: string }
        quantity: { type: integer }
        price: { type: number, description: Of one item. }
        status: { type: string, enum: [packing, shipped, delivered] }
        days_in_status: { type: integer }
        refunded: { type: number }
